/* A store with the demo's organisation and some of every resource, opened in this process. It is
 * always the same, but for when it was made. */
#pragma once

#include "demo/organisation.h"
#include "portal/db/store.h"
#include "portal/portal.h"

struct sample {
    struct portal portal;
    struct organisation organisation;
    struct store *store; /* in no transaction, and with its time on a whole second */
};

/* Call sample_close whatever the result. */
bool sample_open(struct sample *sample, const char *folder, size_t devices, struct error *err);
void sample_close(struct sample *sample);

/* The id and name of the VM that every eighth laptop has, from the first. The caller frees it. */
char *sample_vm_id(const char *device_id);
