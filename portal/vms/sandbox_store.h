/* What is set for a sandbox, and what its agent says has come of it. */
#pragma once

#include "api/model/event.h"
#include "portal/dispatch/holders.h"

/* Replaces the VM's egress, egress_source, egress_hosts, limits and folders with the row's, and
 * records the event. It takes the reference to the detail. */
bool store_set_sandbox(struct store *store, const struct actor *by, const struct holder *vm,
                       const json_t *row, enum event_type type, json_t *detail, struct error *err);

/* Gives it the organisation's level, unless it has one of its own. */
bool store_follow_default_egress(struct store *store, const char *vm_id, const char *level,
                                 struct error *err);

struct sandbox_gauges {
    int64_t cpu_percent;
    int64_t memory_bytes;
    int64_t disk_bytes; /* -1 if it is not known */
};

struct sandbox_facts {
    int64_t version;        /* of the state that they are true of */
    const json_t *in_force; /* NULL unless it runs */
    struct sandbox_gauges gauges;
    const char *disk_state;
};

/* Call it after store_note_vm_contact. */
bool store_note_sandbox_facts(struct store *store, const struct holder *vm,
                              const struct sandbox_facts *facts, struct error *err);

/* Adds the names of the VMs in contact that are over their disk limit or have a full host. */
bool store_vms_short_of_disk(struct store *store, struct strlist *names, struct error *err);
