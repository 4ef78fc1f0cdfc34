/* Each laptop's latest attempt at each stage of connecting, and its result. */
#pragma once

#include "portal/db/store.h"

enum try_stage {
    TRY_NONE,
    TRY_CERTIFICATE, /* any call that was refused for the certificate's dates */
    TRY_RENEWAL,
    TRY_SSH,
    TRY_COUNT,
};

struct
try {
    int64_t time;      /* 0 if there was none */
    int64_t presented; /* when the certificate that it called with ends */
    char *fault;       /* the error's cause, or "" */
    char *vm_id;       /* these two are for an SSH certificate that was issued */
    char *certificate;
};

/* At the store's time, in place of the stage's earlier try. Any text may be NULL. */
bool store_note_try(struct store *store, const char *device_id, enum try_stage stage,
                    const struct try *try, struct error *err);
/* Call try_free whatever the result. */
bool store_find_try(struct store *store, const char *device_id, enum try_stage stage,
                    struct try *try, struct error *err);
void try_free(struct try *try);
