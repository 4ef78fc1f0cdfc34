# make check-hardening    prove, on the built programs, that these flags took effect
#
# They come before CFLAGS and LDFLAGS, so those add to them and can overrule one by name. Each is
# tried first, because compilers and linkers differ in what they have.

comma := ,

# Those of the flags with which a program builds without a warning.
accepted = $(shell probe=$$(mktemp) && for flag in $(1); do \
    printf '\043include <string.h>\nint main(void) { return 0; }\n' | \
    $(CC) -O2 -Werror -U_FORTIFY_SOURCE -fPIE $$flag -x c -o "$$probe" - >/dev/null 2>&1 && \
    echo $$flag; done; rm -f "$$probe")

# Fortifying needs the optimiser, and hides faults from a sanitizer.
fortify = $(if $(filter -O0 -fsanitize=%,$(CFLAGS))$(findstring _FORTIFY_SOURCE,$(CFLAGS)),, \
    -U_FORTIFY_SOURCE $(or $(call accepted,-D_FORTIFY_SOURCE=3),-D_FORTIFY_SOURCE=2))
compiler_hardening = -O2 -fPIE $(fortify) $(call accepted,-fstack-protector-strong \
    -fstack-clash-protection -fcf-protection=full -mbranch-protection=standard)
linker_hardening = $(call accepted,-pie $(addprefix -Wl$(comma)-z$(comma),relro now noexecstack))

# Worked out when first used, and only then.
HARDEN_CFLAGS = $(eval HARDEN_CFLAGS := $$(compiler_hardening))$(HARDEN_CFLAGS)
HARDEN_LDFLAGS = $(eval HARDEN_LDFLAGS := $$(linker_hardening))$(HARDEN_LDFLAGS)

.PHONY: check-hardening

check-hardening: all
	@scripts/check-hardening.sh $(PROGRAMS:%=$(BUILD)/bin/%)
