#include "portal/backup/replay.h"

#include "api/model/egress.h"
#include "api/model/resource.h"
#include "base/text.h"
#include "portal/devices/store.h"
#include "portal/query/list.h"
#include "portal/staff/store.h"
#include "portal/users/blocking_store.h"
#include "portal/users/store.h"
#include "portal/vms/sandbox_store.h"
#include "portal/vms/store.h"

#include <inttypes.h>

#define REPLAYED "replayed from event "

struct redoing {
    struct store *store;
    const json_t *latest;
    const json_t *event;
    const json_t *detail;
    struct change change;
    store_change_fn *make;
    bool changed;
    struct error *err;
};

static bool plainly(struct redoing *redo)
{
    return redo->make(redo->store, &redo->change, &redo->changed, redo->err);
}

/* Someone whom the backup lacks could otherwise be admitted afresh by signing in. */
static bool add_person(struct redoing *redo)
{
    const struct new_user user = {json_text(redo->event, "user"), "", "", .project = ""};
    bool exists = false;
    return store_user_exists(redo->store, user.email, &exists, redo->err) &&
           (exists || store_add_user(redo->store, redo->change.by, &user, redo->err));
}

static bool block_person(struct redoing *redo)
{
    return add_person(redo) && plainly(redo);
}

/* A laptop that the backup lacks is refused anyway, but only a blocked record makes its next
 * enrollment wait for an approval. */
static bool add_laptop(struct redoing *redo)
{
    AUTO_FREE char *key = xasprintf("enrolled %s", redo->change.id);
    const json_t *enrolled = json_object_get(json_object_get(redo->latest, key), "detail");
    const struct enrolled_device device = {
        redo->change.id, json_text(redo->event, "user"),
        .laptop = {json_text(redo->event, "target"), "", "", json_text(enrolled, "serial")}};
    return add_person(redo) &&
           store_enroll_device(redo->store, redo->change.by, &device, redo->err);
}

static bool block_laptop(struct redoing *redo)
{
    AUTO_HOLDER struct holder device = {0};
    if (!store_find_holder(redo->store, HOLDER_DEVICE, redo->change.id, &device, redo->err))
        return false;
    if (device.kind == HOLDER_NONE)
        return add_laptop(redo) && plainly(redo);
    /* Holding the laptop again would keep it held after its owner is restored. */
    return (device.status == STATUS_HELD && redo->make == store_hold_device &&
            text_equal(json_text(redo->detail, "reason"), HELD_WITH_OWNER)) ||
           plainly(redo);
}

/* A VM that the backup lacks is refused anyway, but it needs a record to get a line in receipts. */
static bool add_lost_vm(struct redoing *redo)
{
    AUTO_HOLDER struct holder known = {0};
    if (!store_find_holder(redo->store, HOLDER_VM, redo->change.id, &known, redo->err))
        return false;
    const struct new_vm vm = {redo->change.id,
                              json_text(redo->event, "target"),
                              json_text(redo->event, "user"),
                              json_text(redo->detail, "at"),
                              .egress = egress_level_names[EGRESS_NONE],
                              text_equal(json_text(redo->detail, "home"), "ephemeral")};
    struct change change = redo->change;
    change.reason = "it was added in a period that the portal has lost";
    return known.kind != HOLDER_NONE ||
           (add_person(redo) &&
            store_add_lost_vm(redo->store, &change, vm, json_time(redo->event, "time"), redo->err));
}

/* An event that does not name the kind of stop is judged by who made it. */
static bool stop_vm(struct redoing *redo)
{
    const char *kind = json_text(redo->detail, "stop");
    const char *actor = json_text(redo->event, "actor");
    if (*kind ? text_equal(kind, "owner") : text_equal(actor, json_text(redo->event, "user")))
        redo->make = store_stop_own_vm;
    else if (*kind ? text_equal(kind, "idle")
                   : text_equal(actor, "portal") &&
                         !text_starts_with(json_text(redo->detail, "reason"), REPLAYED))
        redo->make = store_stop_idle_vm;
    return plainly(redo);
}

static json_t *vm_row(const struct redoing *redo)
{
    return store_row(redo->store, &(struct selection){.resource = &vms_resource}, redo->change.id,
                     redo->err);
}

/* Starts the VM unless staff stopped it, so that the restore stops no sandbox that is in use. */
static bool start_vm(struct redoing *redo)
{
    AUTO_JSON json_t *row = vm_row(redo);
    return row && (text_equal(json_text(row, "stop"), "staff") || plainly(redo));
}

static bool edit_sandbox(struct redoing *redo, void (*narrow)(json_t *row, const json_t *detail))
{
    AUTO_HOLDER struct holder vm = {0};
    AUTO_JSON json_t *before = vm_row(redo);
    AUTO_JSON json_t *row = json_deep_copy(before);
    if (!row || !store_require_holder(redo->store, HOLDER_VM, redo->change.id, &vm, redo->err))
        return false;
    narrow(row, redo->detail);
    redo->changed = !json_equal(row, before);
    AUTO_JSON json_t *detail = json_deep_copy(redo->detail);
    json_set_text(detail, "reason", redo->change.reason);
    return !redo->changed || store_set_sandbox(redo->store, redo->change.by, &vm, row,
                                               event_type_named(json_text(redo->event, "type")),
                                               json_incref(detail), redo->err);
}

static bool lists(const json_t *list, const json_t *item)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), item))
            return true;
    return false;
}

static void narrow_egress(json_t *row, const json_t *detail)
{
    const enum egress_level had = egress_level_named(json_text(row, "egress"));
    const enum egress_level level = egress_level_named(json_text(detail, "level"));
    json_t *hosts = json_object_get(row, "egress_hosts");
    json_t *later = json_object_get(detail, "hosts");
    if (level < had) {
        json_set_text(row, "egress", egress_level_names[level]);
        json_set_text(row, "egress_source", "own");
        json_array_clear(hosts);
        json_array_extend(hosts, later);
    }
    for (size_t i = json_array_size(hosts); i > 0; i--)
        if (!lists(later, json_array_get(hosts, i - 1)))
            json_array_remove(hosts, i - 1);
}

static void drop_folder(json_t *row, const json_t *detail)
{
    json_t *folders = json_object_get(row, "folders");
    for (size_t i = json_array_size(folders); i > 0; i--)
        if (text_equal(json_text(json_array_get(folders, i - 1), "path"),
                       json_text(detail, "path")))
            json_array_remove(folders, i - 1);
}

static bool set_egress(struct redoing *redo)
{
    return edit_sandbox(redo, narrow_egress);
}

static bool disconnect(struct redoing *redo)
{
    return edit_sandbox(redo, drop_folder);
}

static const struct rule {
    enum event_type type;
    const char *topic; /* a later event on the same topic and id replaces this one */
    const char *id;    /* the member, of the event or its detail */
    bool (*redo)(struct redoing *redo);
    store_change_fn *make;
} rules[] = {
    {EVENT_DEVICE_ENROLLED, "enrolled", "device", NULL, NULL},
    {EVENT_DEVICE_REVOKED, "laptop", "device", block_laptop, store_revoke_device},
    {EVENT_DEVICE_HELD, "laptop", "device", block_laptop, store_hold_device},
    {EVENT_DEVICE_RELEASED, "laptop", "device", NULL, NULL},
    {EVENT_USER_SUSPENDED, "person", "user", block_person, store_suspend_user},
    {EVENT_USER_OFFBOARDED, "person", "user", block_person, store_offboard_user},
    {EVENT_USER_RESTORED, "person", "user", NULL, NULL},
    {EVENT_ADMIN_REVOKED, "staff", "id", plainly, store_revoke_admin},
    {EVENT_VM_ADDED, "added", "vm", add_lost_vm, NULL},
    {EVENT_VM_REVOKED, "vm", "vm", plainly, store_revoke_vm},
    {EVENT_VM_STOP_WANTED, "power", "vm", stop_vm, store_stop_vm},
    {EVENT_VM_START_WANTED, "power", "vm", start_vm, store_start_vm},
    {EVENT_VM_EGRESS_SET, "egress", "vm", set_egress, NULL},
    {EVENT_VM_FOLDER_DISCONNECTED, "folder", "vm", disconnect, NULL},
    {EVENT_VM_FOLDER_CONNECTED, "folder", "vm", NULL, NULL},
};

static const struct rule *rule_for(const json_t *event)
{
    const enum event_type type = event_type_named(json_text(event, "type"));
    for (const struct rule *rule = rules; rule < rules + COUNT(rules); rule++)
        if (rule->type == type)
            return rule;
    return NULL;
}

static const char *id_in(const json_t *event, const struct rule *rule)
{
    return json_text(json_object_get(event, rule->id) ? event : json_object_get(event, "detail"),
                     rule->id);
}

bool replay_note(json_t *latest, json_t *event)
{
    const struct rule *rule = rule_for(event);
    if (!rule)
        return false;
    AUTO_FREE char *key = xasprintf("%s %s%s", rule->topic, id_in(event, rule),
                                    json_text(json_object_get(event, "detail"), "path"));
    json_object_del(latest, key); /* which keeps the members in the order of their events */
    json_object_set(latest, key, event);
    return rule->redo != NULL;
}

char *replay_reason(const json_t *event)
{
    const char *given = json_text(json_object_get(event, "detail"), "reason");
    if (*json_text(event, "witness"))
        return xasprintf("applied again from the record that %s kept of %s",
                         json_text(event, "witness"), json_text(event, "time"));
    return xasprintf(REPLAYED "%" PRId64 ", by %s at %s%s%s", json_number(event, "seq"),
                     json_text(event, "actor"), json_text(event, "time"), *given ? ": " : "",
                     given);
}

static bool redo_event(struct redoing *redo, const struct rule *rule, int64_t lease)
{
    const json_t *event = redo->event;
    AUTO_FREE char *reason = replay_reason(event);
    /* The admin who took over from the last one may be unknown to the backup. */
    redo->change = (struct change){&(struct actor){"portal", .roles = {1U << ROLE_ADMIN}},
                                   id_in(event, rule), reason, lease, .compromised = true};
    if (rule->redo(redo))
        return true;
    /* Staff and VMs that the backup lacks are refused anyway, and a blocked VM need not start. */
    if (redo->err->code != ERROR_NOT_FOUND &&
        (redo->err->code != ERROR_CONFLICT || rule->type != EVENT_VM_START_WANTED))
        return false;
    error_clear(redo->err);
    return true;
}

bool store_replay(struct store *store, json_t *latest, int64_t lease, json_t *made,
                  struct error *err)
{
    const char *key = NULL;
    json_t *event = NULL;
    json_object_foreach (latest, key, event) {
        const struct rule *rule = rule_for(event);
        struct redoing redo = {
            store, latest, event, json_object_get(event, "detail"), .make = rule->make, .err = err};
        if (rule->redo && !redo_event(&redo, rule, lease))
            return false;
        if (redo.changed)
            json_array_append(made, event);
    }
    return true;
}
