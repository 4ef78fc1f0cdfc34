# make tsan       run the end-to-end tests that keep threads busy, on programs built with TSan

# The portal's pool and its work with Google, and the agent's egress proxy. None may run a sandbox: TSan
# starts a thread in every process, and one with threads cannot enter a namespace.
THREADED_TESTS := $(call chosen,$(addprefix $(BUILD)/asan/tests/e2e/, \
    agent/proxy_threads audit/log authorities/rotation backup/backup google/billing google/calls \
    google/provision laptop/enrollment laptop/sign_in portal/authorization portal/lists \
    portal/monitor portal/revoke portal/threads portal/users_import portal/webhook portal/wire \
    spend/import))

.PHONY: tsan tsan-check

$(eval $(call build_rules,$(BUILD)/tsan,-O1 -g -fsanitize=thread))

tsan:
	@scripts/packages.sh build run test
	@scripts/fetch-sshd.sh $(BUILD)/openssh
	@$(MAKE) -j$(JOBS) tsan-check

tsan-check: $(PROGRAMS:%=$(BUILD)/tsan/bin/%) $(THREADED_TESTS) $(PROVIDER)
	@SANDBOX_TEST_PROVIDER=$(PROVIDER) tests/run.sh $(BUILD)/tsan/bin $(THREADED_TESTS)
