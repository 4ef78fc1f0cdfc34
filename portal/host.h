/* What the commands that are run on the portal's host share. The portal may be serving. */
#pragma once

#include "base/json.h"
#include "base/options.h"
#include "portal/db/store.h"
#include "portal/portal.h"

#define AUTO_HOST AUTO(host_close)

extern const struct option_spec host_dir;

struct host {
    struct portal portal;
    bool is_older; /* the store's format: opening it to write would migrate it */
    struct store *store;
    struct actor actor; /* "host:" and the account, or the one that ran sudo */
    char *name;
};

/* Looks at the store's format before all else, so that nothing in a newer portal's folder is read
 * wrongly or written. Call host_close whatever the result. */
bool host_open(struct host *host, const char *folder, struct error *err);

/* The same, and tries the files that only serving reads. */
bool host_check(struct host *host, const char *folder, struct error *err);

/* The same without reading the settings or the keys: `portal` stays closed. */
bool host_look(struct host *host, const char *folder, struct error *err);

/* Refuses an older store, since an older portal may be serving it. */
bool host_may_write(const struct host *host, struct error *err);

/* Opens `store` for writing, if it may. */
bool host_open_store(struct host *host, struct error *err);

/* The authority that signs checkpoints, and the PEM of those whose checkpoints count. */
const struct authority *host_authority(const struct host *host);
const char *host_signers(const struct host *host);

void host_close(struct host *host);

/* Prints anyone's text as a paragraph. */
void host_say(const char *format, ...) PRINTF(1, 2);
