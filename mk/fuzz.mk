# make fuzz       run each libFuzzer target in tests/fuzz/ for FUZZ_SECONDS; ONLY=word picks some

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 120
FUZZ_FLAGS := $(SANITIZERS) -fsanitize=fuzzer-no-link

FUZZERS := $(call chosen,$(basename $(notdir $(wildcard tests/fuzz/*.seeds))))

.PHONY: fuzz fuzzers

$(BUILD)/fuzz/%: override CC := $(FUZZ_CC)
$(eval $(call build_rules,$(BUILD)/fuzz,$$(FUZZ_FLAGS)))

$(BUILD)/fuzz/targets/%: $(BUILD)/fuzz/obj/tests/fuzz/%.o $(BUILD)/fuzz/obj/tests/fuzz/fuzz.o \
    $(BUILD)/fuzz/obj/tests/support/sample.o $(FOLDERS:%=$(BUILD)/fuzz/obj/%.a)
	@mkdir -p $(@D)
	@echo "  LD  $@"
	@$(CC) $(SANITIZERS) -fsanitize=fuzzer -o $@ $^ $(call link_flags,$(LIBRARIES))

fuzzers: $(FUZZERS:%=$(BUILD)/fuzz/targets/%)

fuzz:
	@scripts/packages.sh build fuzz
	@$(MAKE) -j$(JOBS) fuzzers
	@tests/fuzz.sh $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZERS)
