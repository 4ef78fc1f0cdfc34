/* An agent's sync that says only that it is still there, and how busy. */
#pragma once

#include "portal/vms/sandbox_store.h"
#include "portal/vms/store.h"

struct pulse {
    int64_t vm; /* its row id */
    int64_t time;
    struct sandbox_gauges gauges;
};

/* Whether to record all this would change nothing but what a pulse has. Never so for a VM that was
 * last written down long ago, so that one which returns is seen at once. */
bool store_is_mere_pulse(struct store *store, const struct holder *vm,
                         const struct vm_contact *contact, const struct sandbox_facts *facts,
                         const char *default_egress, bool *mere, struct error *err);

/* Does nothing if the VM has been written down since. */
bool store_note_pulse(struct store *store, const struct pulse *pulse, struct error *err);
