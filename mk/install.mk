# make install            the programs, with their manual pages, completions and systemd units
# make install-client     only sandbox-admin and sandbox-connect
# make install-PROGRAM    only that one
# make uninstall          remove what any of those installed, and never a key, store or account
#
# They honour PREFIX and DESTDIR. Nothing is enabled or started.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man
UNITDIR ?= $(PREFIX)/lib/systemd/system
SYSUSERSDIR ?= $(PREFIX)/lib/sysusers.d
BASHDIR ?= $(PREFIX)/share/bash-completion/completions
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions

# The demo looks for this by its own path.
DEMO_HELPERS = $(shell dirname "$(BINDIR)")/libexec/sandbox-demo

# put MODE,FILE,FOLDER,NAME. Folders that exist keep their modes, which `install -d` would reset.
put = umask 022 && mkdir -p "$(DESTDIR)$(3)" && install -m $(1) $(2) "$(DESTDIR)$(3)/$(4)" && \
    echo "  INSTALL  $(DESTDIR)$(3)/$(4)"

# put_output COMMAND,FOLDER,NAME. It leaves no file of root's in the build.
put_output = made=$$(mktemp) && trap 'rm -f "$$made"' EXIT && $(1) >"$$made" && \
    $(call put,644,"$$made",$(2),$(3))

put_unit = $(call put_output,sed 's|@BINDIR@|$(BINDIR)|' packaging/$(1),$(UNITDIR),$(1))

# completion PROGRAM,SHELL prints the script.
completion = $(if $(filter sandbox-admin,$(1)),$(BUILD)/bin/$(1) completion $(2), \
    sed 's/@PROGRAM@/$(1)/g' packaging/completion.$(2))

.PHONY: install install-client $(PROGRAMS:%=install-%) uninstall
.PHONY: install-portal-unit install-agent-unit install-demo-helpers

install: $(PROGRAMS:%=install-%)
install-client: $(CLIENTS:%=install-%)

$(PROGRAMS:%=install-%): install-%: $(BUILD)/bin/%
	@$(call put,755,$<,$(BINDIR),$*)
	@$(call put,644,$(filter $*.1 %/$*.1,$(MANUALS)),$(MANDIR)/man1,$*.1)
	@$(call put_output,$(call completion,$*,bash),$(BASHDIR),$*)
	@$(call put_output,$(call completion,$*,zsh),$(ZSHDIR),_$*)

install-sandbox-portal: install-portal-unit
install-portal-unit: $(BUILD)/bin/sandbox-portal
	@$(call put_unit,sandbox-portal.service)
	@$(call put,644,packaging/sandbox-portal.sysusers,$(SYSUSERSDIR),sandbox-portal.conf)

install-sandbox-agent: install-agent-unit
install-agent-unit: $(BUILD)/bin/sandbox-agent
	@$(call put_unit,sandbox-agent@.service)
	@$(call put_unit,sandbox-firewall@.service)

install-sandbox-demo: install-demo-helpers
install-demo-helpers: $(BUILD)/bin/sandbox-demo
	@$(call put,755,scripts/fetch-sshd.sh,$(DEMO_HELPERS),fetch-sshd)

uninstall:
	@rm -fv "$(DESTDIR)$(DEMO_HELPERS)/fetch-sshd" \
	    "$(DESTDIR)$(UNITDIR)/sandbox-portal.service" \
	    "$(DESTDIR)$(UNITDIR)/sandbox-agent@.service" \
	    "$(DESTDIR)$(UNITDIR)/sandbox-firewall@.service" \
	    "$(DESTDIR)$(SYSUSERSDIR)/sandbox-portal.conf" \
	    $(foreach program,$(PROGRAMS),"$(DESTDIR)$(BINDIR)/$(program)" \
	        "$(DESTDIR)$(MANDIR)/man1/$(program).1" \
	        "$(DESTDIR)$(BASHDIR)/$(program)" "$(DESTDIR)$(ZSHDIR)/_$(program)")
	@[ ! -d "$(DESTDIR)$(DEMO_HELPERS)" ] || rmdir "$(DESTDIR)$(DEMO_HELPERS)"
