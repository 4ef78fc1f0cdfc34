# make lint       install missing Debian packages, then check formatting, static analysis, warnings,
#                 the include rules, shell scripts and manual pages
# make format     apply the formatting, to C and to manual pages

# By their first line, since not all are named *.sh.
SHELL_SCRIPTS = $(wildcard packaging/*.bash) $(shell find .ci debian scripts tests -type f -exec \
    awk 'FNR == 1 && /^.!.*[\/ ](ba)?sh$$/ { print FILENAME }' {} +)

.PHONY: lint lint-checks lint-scripts lint-manuals format

lint:
	@scripts/packages.sh build test lint
	@$(MAKE) -j$(JOBS) -k lint-checks

lint-checks: $(ALL_SOURCES:%.c=$(BUILD)/lint/%.ok) lint-scripts lint-manuals
	@clang-format --dry-run --Werror $(ALL_SOURCES) $(HEADERS)
	scripts/check-includes.sh

lint-scripts:
	shellcheck $(SHELL_SCRIPTS)

# Which other manuals this machine has installed says nothing about these.
lint-manuals:
	@command -v mandoc >/dev/null
	! mandoc -Tlint $(MANUALS) 2>&1 | grep -v -e 'referenced manual not found' -e 'mandoc\.db'

$(BUILD)/lint/%.ok: %.c .clang-tidy Makefile mk/lint.mk
	@mkdir -p $(@D)
	@echo "  LINT  $<"
	@$(CC) $(call source_flags,$<) -Werror -O2 -MMD -MP -MT $@ -MF $@.d -S -o /dev/null $<
	@clang-tidy --quiet $< -- $(call source_flags,$<) >$@ 2>&1 || { cat $@; exit 1; }

-include $(ALL_SOURCES:%.c=$(BUILD)/lint/%.ok.d)

format:
	clang-format -i $(ALL_SOURCES) $(HEADERS)
	scripts/wrap-manuals.sh $(MANUALS)
