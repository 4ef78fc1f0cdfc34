/* Config files of `key = value` lines, as docs/settings.md describes them. One table per file gives
 * its keys, defaults and checks. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

enum config_kind {
    CONFIG_TEXT,   /* char * */
    CONFIG_SWITCH, /* bool, written on or off */
    CONFIG_NUMBER, /* int64_t */
    CONFIG_SPAN,   /* int64_t milliseconds, written like 90s or 24h */
};

struct config_key {
    const char *name; /* NULL ends the table */
    enum config_kind kind;
    size_t offset; /* of the member in the settings struct */
    const char *fallback;
    const char *help;
    int64_t least, most;
    const char *choices; /* optional, for text: the words that it may be, between spaces */
    bool (*check)(const char *text, struct error *err); /* optional, for text that is not empty */
    bool required;                                      /* for text: the file must set it */
    bool is_command; /* for text that a shell will run: quotes and # are left for the shell */
};

/* Fills zeroed settings from the defaults and then the file, where an empty value means the
 * default. An unknown or repeated key is an error that names file and line. Call config_free
 * whatever the result. */
bool config_load(const struct config_key *keys, const char *path, void *settings,
                 struct error *err);
void config_free(const struct config_key *keys, void *settings);

/* For a fault that is found after loading: puts the file and line of a key before the error's
 * cause, and returns false. Of `names`, which are between spaces, the first that the file sets
 * leads, and the lines of the others follow the cause. A NULL path leaves the error alone. */
bool config_blame(struct error *err, const char *path, const char *names);

/* A file with every key explained and its default commented out. The caller frees it. */
char *config_template(const struct config_key *keys);

/* Makes the file say what the settings hold, where NULL text counts as empty. Only the lines whose
 * values differ are rewritten, so comments stay. A file that does not load is replaced. */
bool config_save(const struct config_key *keys, const char *path, const void *settings, mode_t mode,
                 struct error *err);
