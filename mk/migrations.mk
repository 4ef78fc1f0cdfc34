# Embeds portal/db/migrations/sqlite/NNN.sql in the portal. All build trees share the one header.

MIGRATIONS_FOLDER := portal/db/migrations/sqlite
MIGRATIONS := $(sort $(wildcard $(MIGRATIONS_FOLDER)/*.sql))
MIGRATIONS_HEADER := $(BUILD)/generated/sqlite_migrations.h

LIBRARY_FLAGS += -I$(BUILD)/generated

# The folder is a prerequisite so that removing a file counts as a change.
$(MIGRATIONS_HEADER): scripts/embed-migrations.sh $(MIGRATIONS_FOLDER) $(MIGRATIONS)
	@mkdir -p $(@D)
	@echo "  GEN  $@"
	@$< $(MIGRATIONS) >$@

# Every object waits for `libraries`. After its first build, its .d file names the header.
libraries: $(MIGRATIONS_HEADER)
$(BUILD)/lint/portal/db/schema.ok: $(MIGRATIONS_HEADER)
