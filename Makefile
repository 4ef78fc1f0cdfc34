# make            build the programs into build/bin/
# make client     build only sandbox-admin and sandbox-connect, which need fewer libraries
# make demo       install missing Debian packages, build, and open the console on a throw-away portal
# make test       the same for the quick tests, which run under ASan and UBSan
# make test-full  the same for the slow ones
# make bench      the same for the benchmarks, which use the release build
# make soak       the same for 200 random kills under load (KILLS and SEED change that)
# make picture    the same for docs/console.svg, which it draws from the running demo
#
# Each file in mk/ lists its own targets.

BUILD ?= build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

# Each program: its folder first, then the folders and libraries that it links.
PROGRAMS := sandbox-admin sandbox-connect sandbox-portal sandbox-agent sandbox-demo
CLIENTS := sandbox-admin sandbox-connect
BASE_LIBRARIES := libcurl libcrypto jansson libutf8proc zlib
SERVER_LIBRARIES := libevent libevent_openssl libssl sqlite3 cjose
sandbox-admin.folders := tui widgets import api base
sandbox-admin.libraries := readline ncursesw $(BASE_LIBRARIES)
sandbox-connect.folders := connect api base
sandbox-connect.libraries := $(BASE_LIBRARIES)
sandbox-portal.folders := portal api base
sandbox-portal.libraries := $(SERVER_LIBRARIES) $(BASE_LIBRARIES)
sandbox-agent.folders := agent api base
sandbox-agent.libraries := $(BASE_LIBRARIES)
sandbox-demo.folders := demo portal connect api base
sandbox-demo.libraries := $(SERVER_LIBRARIES) $(BASE_LIBRARIES)

FOLDERS := demo tui connect agent portal widgets import api base
LIBRARIES := $(sort $(foreach program,$(PROGRAMS),$($(program).libraries)))
TEST_LIBRARIES := cmocka vterm yaml-0.1
MANUALS := sandbox-admin.1 $(wildcard $(FOLDERS:%=%/sandbox-*.1))

sources = $(wildcard $(1)/*.c $(1)/*/*.c)
SOURCES := $(foreach folder,$(FOLDERS),$(call sources,$(folder)))
TEST_SOURCES := $(wildcard tests/unit/*/*.c tests/e2e/*/*.c)
SUPPORT_SOURCES := $(call sources,tests/support)
BENCH_SOURCES := $(wildcard tests/bench/*.c)
FLEET_SOURCES := $(wildcard tests/bench/fleet/*.c)
ALL_SOURCES := $(SOURCES) $(sort $(shell find tests -name '*.c'))
HEADERS := $(sort $(shell find $(FOLDERS) tests -name '*.h'))

# Only the include paths: ncurses would otherwise choose the feature macros.
LIBRARY_FLAGS := $(filter -I%,$(foreach library,$(LIBRARIES) $(TEST_LIBRARIES), \
    $(shell $(PKG_CONFIG) --cflags $(library) 2>/dev/null)))
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wno-format-nonliteral \
    -Wstrict-prototypes -Wmissing-prototypes -Wvla
SANITIZERS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# What runs on laptops keeps to POSIX.
PORTABLE := base/% api/% import/% widgets/% tui/% connect/%
source_flags = -std=c11 -I. $(LIBRARY_FLAGS) $(WARNINGS) $(CPPFLAGS) \
    $(if $(filter $(PORTABLE),$(1)),-D_XOPEN_SOURCE=700 -D_DARWIN_C_SOURCE,-D_GNU_SOURCE)
# libcsv and http-parser have no pkg-config file.
link_flags = -pthread $(LDFLAGS) $(shell $(PKG_CONFIG) --libs $(1)) -lcsv -lhttp_parser $(LDLIBS)

.PHONY: all client demo test test-full check bench soak picture clean libraries
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory

all: $(PROGRAMS:%=$(BUILD)/bin/%)

client: $(CLIENTS:%=$(BUILD)/bin/%)

# Goals that do without the server's libraries.
CLIENT_GOALS := clean client install-client %/sandbox-connect %/sandbox-admin %/sandbox-agent \
    $(addprefix install-,$(CLIENTS) sandbox-agent)

libraries:
	@scripts/packages.sh --check \
	    $(if $(filter-out $(CLIENT_GOALS),$(or $(MAKECMDGOALS),all)),build,client)

# A build: $(1) is where it goes, $(2) its compiler flags, and $(3) any that are only for linking.
define build_rules
$(1)/obj/%.o: %.c Makefile mk/hardening.mk | libraries
	@mkdir -p $$(@D)
	@echo "  CC  $$@"
	@$$(CC) $$(call source_flags,$$<) $(2) -MMD -MP -c -o $$@ $$<

$(foreach folder,$(FOLDERS),
$(1)/obj/$(folder).a: $(patsubst %.c,$(1)/obj/%.o,$(filter-out %/main.c,$(call sources,$(folder))))
	@rm -f $$@ && $$(AR) qcs $$@ $$^
)
$(foreach program,$(PROGRAMS),
$(1)/bin/$(program): $(1)/obj/$(firstword $($(program).folders))/main.o \
    $($(program).folders:%=$(1)/obj/%.a)
	@mkdir -p $$(@D)
	@echo "  LD  $$@"
	@$$(CC) $(2) $(3) -o $$@ $$^ $$(call link_flags,$($(program).libraries))
)
$(1)/tests/%: $(1)/obj/tests/%.o $(SUPPORT_SOURCES:%.c=$(1)/obj/%.o) $(FOLDERS:%=$(1)/obj/%.a)
	@mkdir -p $$(@D)
	@echo "  LD  $$@"
	@$$(CC) $(2) $(3) -o $$@ $$(filter %.o,$$^) $$(filter %.a,$$^) \
	    $$(call link_flags,$(LIBRARIES) $(TEST_LIBRARIES))
$(1)/tests/bench/fleet: $(FLEET_SOURCES:%.c=$(1)/obj/%.o)

-include $(ALL_SOURCES:%.c=$(1)/obj/%.d)
endef

$(eval $(call build_rules,$(BUILD),$$(HARDEN_CFLAGS) $$(CFLAGS),$$(HARDEN_LDFLAGS)))
$(eval $(call build_rules,$(BUILD)/asan,$$(SANITIZERS)))

demo:
	@scripts/packages.sh build run
	@scripts/fetch-sshd.sh $(BUILD)/openssh || echo "The demo goes on without SSH."
	@$(MAKE) -j$(JOBS) all
	@$(BUILD)/bin/sandbox-admin demo

# `make test ONLY=console` runs the test programs that have that in their path, whether they are quick
# or slow. `make bench` takes ONLY too.
chosen = $(strip $(foreach one,$(1),$(if $(ONLY),$(if $(findstring $(ONLY),$(one)),$(one)),$(one))))
SLOW_TESTS := $(foreach slow,agent/ authorities/ backup/ faults/ google/ audit/store audit/verify \
    console/demo console/receipt console/sandbox laptop/diagnose laptop/sign_in,tests/e2e/$(slow)%)
SUITE ?= test
test.sources := $(if $(ONLY),$(TEST_SOURCES),$(filter-out $(SLOW_TESTS),$(TEST_SOURCES)))
test-full.sources := $(filter $(SLOW_TESTS),$(TEST_SOURCES))
TESTS := $(call chosen,$($(SUITE).sources:%.c=$(BUILD)/asan/%))

test test-full:
	@scripts/packages.sh build run test
	@scripts/fetch-sshd.sh $(BUILD)/openssh
	@$(MAKE) -j$(JOBS) check SUITE=$@

# The identity provider that the tests sign in with. No package's install script is run.
PROVIDER := $(BUILD)/oidc/provider.js
$(PROVIDER): tests/oidc/provider.js $(BUILD)/oidc/installed
	@cp $< $@

$(BUILD)/oidc/installed: tests/oidc/package.json tests/oidc/package-lock.json
	@mkdir -p $(@D)
	@echo "  NPM  $(@D)"
	@cp $^ $(@D) && cd $(@D) && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@

check: $(PROGRAMS:%=$(BUILD)/asan/bin/%) $(TESTS) $(PROVIDER)
	@SANDBOX_TEST_PROVIDER=$(PROVIDER) tests/run.sh $(BUILD)/asan/bin $(TESTS)

BENCHMARKS := $(call chosen,$(BENCH_SOURCES:%.c=$(BUILD)/%))

bench:
	@scripts/packages.sh build run test bench
	@scripts/fetch-sshd.sh $(BUILD)/openssh
	@$(MAKE) -j$(JOBS) all $(BENCHMARKS)
	@for benchmark in $(BENCHMARKS); do \
	    SANDBOX_TEST_BIN=$(abspath $(BUILD))/bin $$benchmark || exit; done

soak:
	@scripts/packages.sh build run test
	@scripts/fetch-sshd.sh $(BUILD)/openssh
	@$(MAKE) -j$(JOBS) all $(BUILD)/tests/e2e/faults/kills
	@SANDBOX_TEST_BIN=$(abspath $(BUILD))/bin $(BUILD)/tests/e2e/faults/kills \
	    $(or $(KILLS),200) $(SEED)

picture:
	@scripts/packages.sh build run test
	@scripts/fetch-sshd.sh $(BUILD)/openssh
	@$(MAKE) -j$(JOBS) all $(BUILD)/tests/picture/readme
	@tests/run.sh $(BUILD)/bin $(BUILD)/tests/picture/readme

clean:
	rm -rf $(BUILD)

-include $(sort $(wildcard mk/*.mk))
