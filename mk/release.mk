# make dist              build/sandbox-admin-VERSION.tar.gz: the same bytes from the same sources
# make deb               install missing Debian packages, and build one for each program in build/deb/
# make check-packages    the same, then check the tarball, the packages and `make install`

VERSION = $(shell sed -n 's/^.define VERSION "\(.*\)"$$/\1/p' base/program.h)
RELEASE = sandbox-admin-$(VERSION)

.PHONY: dist deb check-packages version

version:
	@echo $(VERSION)

dist:
	@scripts/dist.sh $(BUILD)/$(RELEASE).tar.gz

# From the tarball, which proves that it builds. Debug symbols stay in work/, so that *.deb names
# just what to install.
deb:
	@scripts/packages.sh build deb $(if $(wildcard .git),clone)
	@$(MAKE) dist
	@rm -rf $(BUILD)/deb && mkdir -p $(BUILD)/deb/work
	@tar -xzf $(BUILD)/$(RELEASE).tar.gz -C $(BUILD)/deb/work
	cd $(BUILD)/deb/work/$(RELEASE) && env -u MAKEFLAGS -u MAKELEVEL -u BUILD \
	    dpkg-buildpackage --build=binary --no-sign --jobs=$(JOBS)
	@cp $(PROGRAMS:%=$(BUILD)/deb/work/%_*.deb) $(BUILD)/deb
	@ls $(BUILD)/deb/*.deb

check-packages: deb
	@scripts/packages.sh run check-packages
	@tests/packages.sh $(BUILD)/$(RELEASE).tar.gz $(BUILD)/deb
