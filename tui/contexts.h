/* Named portals, under $XDG_CONFIG_HOME/sandbox-admin:
 *   config                      which one is in use
 *   contexts/NAME/context.conf  its address and files, beside those that `login` made */
#pragma once

#include "base/error.h"
#include "base/strlist.h"

#define AUTO_CONTEXT AUTO(context_free)

/* What names a portal and an identity, in a context or elsewhere. */
enum setting {
    SETTING_PORTAL,
    SETTING_CA,
    SETTING_CERT,
    SETTING_KEY,
    SETTING_PASSPHRASE_FILE,
    SETTING_COUNT,
};

struct context {
    char *name; /* NULL for none */
    char *folder;
    bool exists;
    char *values[SETTING_COUNT]; /* NULL where unset; paths are absolute */
};

bool context_name_is_valid(const char *name);

/* Succeeds even if no context has that name; see `exists`. Call context_free whatever the result.
 */
bool context_find(struct context *context, const char *name, struct error *err);

/* The same, but it must exist. */
bool context_require(struct context *context, const char *name, struct error *err);
bool context_save(const struct context *context, struct error *err);
/* As config_blame. */
bool context_blame(const struct context *context, enum setting setting, struct error *err);
void context_free(struct context *context);

/* Sets *name, which the caller frees, to that of the context in use, or NULL. */
bool context_in_use(char **name, struct error *err);
bool context_use(const char *name, struct error *err);

/* Adds every context's name, in order. */
void context_names(struct strlist *names);
