/* The migrations after the first, for schema.c. Each is SQL scripts, ended by NULL. */
#pragma once

extern const char *const migration_people[];
extern const char *const migration_checkpoints[];
extern const char *const migration_people_import[];
extern const char *const migration_staff[];
extern const char *const migration_words[];
extern const char *const migration_issuers[];
extern const char *const migration_spend[];
extern const char *const migration_sandboxes[];
extern const char *const migration_google[];
extern const char *const migration_rotation[];
extern const char *const migration_archive[];
extern const char *const migration_clocks[];
extern const char *const migration_14[];
