# make test-unsigned-char    run the unit tests with an unsigned char, as Linux on Arm has

# No optimiser and no sanitizers, which keeps this build short. A comparison such as `c < 0`, which
# can never be true here, fails the build even where no test reaches it.
UNSIGNED_CHAR := $(BUILD)/unsigned-char
UNSIGNED_CHAR_TESTS := $(call chosen,$(patsubst %.c,$(UNSIGNED_CHAR)/%,$(wildcard tests/unit/*/*.c)))

.PHONY: test-unsigned-char unsigned-char-check

$(eval $(call build_rules,$(UNSIGNED_CHAR),-O0 -funsigned-char -Werror=type-limits))

test-unsigned-char:
	@scripts/packages.sh build test
	@$(MAKE) -j$(JOBS) unsigned-char-check

# The unit tests start none of the programs, so none is linked.
unsigned-char-check: $(UNSIGNED_CHAR_TESTS)
	@tests/run.sh $(UNSIGNED_CHAR) $^
