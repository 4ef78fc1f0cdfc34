# make model      install missing Debian packages, then check RUNS (20) random sequences of STEPS (60)
#                 faults on the real programs. SEED is the first run's seed, and PLAN='...' runs the
#                 given steps instead

.PHONY: model

model:
	@scripts/packages.sh build run test
	@scripts/fetch-sshd.sh $(BUILD)/openssh
	@$(MAKE) -j$(JOBS) all $(BUILD)/tests/e2e/faults/model
	@SANDBOX_TEST_BIN=$(abspath $(BUILD))/bin $(BUILD)/tests/e2e/faults/model \
	    $(if $(PLAN),'$(PLAN)',$(or $(RUNS),20) $(or $(STEPS),60) $(SEED))
