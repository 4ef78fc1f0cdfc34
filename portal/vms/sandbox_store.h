/* A sandbox's settings, and what its agent reports: facts, heartbeats and visited hosts. */
#pragma once

#include "api/model/event.h"
#include "portal/dispatch/holders.h"
#include "portal/vms/store.h"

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

/* A sync that says only that the agent is still there, and how busy its sandbox is. */
struct heartbeat {
    int64_t vm; /* its row id */
    int64_t time;
    struct sandbox_gauges gauges;
};

/* Sets *plain if recording this sync would change only what a heartbeat holds. That is never so for
 * a VM whose last saved contact is old, so that a VM which returns is seen at once. */
bool store_is_plain_heartbeat(struct store *store, const struct holder *vm,
                              const struct vm_contact *contact, const struct sandbox_facts *facts,
                              const char *default_egress, bool *plain, struct error *err);

/* Does nothing if the VM has a later contact on record. */
bool store_note_heartbeat(struct store *store, const struct heartbeat *heartbeat,
                          struct error *err);

/* A host that a sandbox has reached, or been refused. */
struct host_report {
    const char *host;    /* "" for those that were too many to name */
    const char *refusal; /* NULL if it was reached */
    int64_t count;
    int64_t time;
};

/* Counts it, in a row for unlisted hosts if it has no name, and records a refusal as an event. */
bool store_note_host(struct store *store, const struct holder *vm, const struct host_report *report,
                     struct error *err);
