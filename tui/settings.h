/* The options that go with every command, and the identity that they, the environment and the
 * contexts name. */
#pragma once

#include "api/auth/identity.h"
#include "base/options.h"
#include "tui/contexts.h"

#define AUTO_SETUP AUTO(setup_free)

extern const struct option_spec option_context, option_portal, option_cert, option_key, option_ca,
    option_passphrase_file, option_output, option_read_only, option_screen, option_utc,
    option_ascii, option_no_mouse;
extern const struct option_spec *const common_options[];

/* Each setting, from the first of these to have it: a flag, its variable, the context. */
struct setup {
    struct context context;
    const char *values[SETTING_COUNT];  /* NULL where unset */
    const char *origins[SETTING_COUNT]; /* the flag or variable; NULL for the context */
};

/* The context that --context or SANDBOX_ADMIN_CONTEXT names, or NULL. */
const char *settings_named_context(const struct arguments *arguments);

/* Finds the context, and fails with the next step unless a portal and an authority are named. Call
 * setup_free whatever the result. */
bool setup_resolve(struct setup *setup, const struct arguments *arguments, struct error *err);

/* Only fills in the values, over whatever context the setup has. */
void setup_overlay(struct setup *setup, const struct arguments *arguments);
void setup_free(struct setup *setup);

/* Reads the portal and its authority, and the certificate and its key if one is named. */
bool setup_load_trust(const struct setup *setup, struct identity *identity, struct error *err);
bool setup_load_certificate(const struct setup *setup, struct identity *identity,
                            struct error *err);

/* A sentence that names the variables which are set, and so outrank every context, or NULL. The
 * caller frees it. */
char *settings_outranking(void);

/* All of the above, for a command or the console. */
bool settings_load_identity(const struct arguments *arguments, struct identity *identity,
                            struct error *err);
