/* An event is applied only as far as the portal's rules allow it. So a revoked laptop whose row was
 * edited stays revoked here, whatever it went on to do. */
#include "api/audit/expected.h"

#include "api/model/event.h"
#include "base/text.h"

struct applying {
    json_t *row;
    const json_t *event;
    const json_t *detail;
    const char *value; /* the rule's */
    bool whole_log;
};

static void copy_text(json_t *row, const char *field, const json_t *from, const char *member)
{
    json_set_text(row, field, json_text(from, member));
}

static void copy_list(json_t *row, const char *field, const json_t *from, const char *member)
{
    const json_t *list = json_object_get(from, member);
    json_object_set_new(row, field, list ? json_deep_copy(list) : json_array());
}

static bool has_status(const json_t *row, const char *status)
{
    return text_equal(json_text(row, "status"), status);
}

/* A person whose row was deleted can be added again, which must not end their suspension. */
static void mark_added(json_t *row, const char *status)
{
    json_object_set_new(row, EXPECTED_ADDED, json_true());
    if (!json_object_get(row, "status"))
        json_set_text(row, "status", status);
}

static void set_status(const struct applying *to)
{
    if (!has_status(to->row, "revoked"))
        json_set_text(to->row, "status", to->value);
}

static void activate(const struct applying *to)
{
    if (!json_object_get(to->row, "status") || has_status(to->row, "pending"))
        json_set_text(to->row, "status", "active");
}

/* A laptop that enrolls again keeps its row, and the serial that it first gave. */
static void enroll_device(const struct applying *to)
{
    if (json_object_get(to->row, "status"))
        return;
    json_set_text(to->row, "status", "active");
    json_set_text(to->row, "blocked_by", "");
    copy_text(to->row, "user", to->event, "user");
    copy_text(to->row, "name", to->event, "target");
    if (to->whole_log) {
        mark_added(to->row, "active");
        copy_text(to->row, "serial", to->detail, "serial");
    }
}

static void set_device_status(const struct applying *to)
{
    set_status(to);
    json_set_text(to->row, "blocked_by",
                  text_equal(to->value, "active") ? "" : json_text(to->event, "actor"));
}

static const char *const user_fields[] = {"name", "team", "project"};

static void add_user(const struct applying *to)
{
    mark_added(to->row, "active");
    for (size_t i = 0; i < COUNT(user_fields); i++)
        copy_text(to->row, user_fields[i], to->detail, user_fields[i]);
}

static void change_user(const struct applying *to)
{
    for (size_t i = 0; i < COUNT(user_fields); i++)
        if (json_object_get(to->detail, user_fields[i]))
            copy_text(to->row, user_fields[i], to->detail, user_fields[i]);
}

static void add_admin(const struct applying *to)
{
    const bool awaits_login = text_equal(json_text(to->detail, "source"), "sign_in");
    mark_added(to->row, awaits_login ? "pending" : "active");
    copy_text(to->row, "email", to->event, "target");
    copy_text(to->row, "fingerprint", to->detail, "fingerprint");
    copy_list(to->row, "roles", to->detail, "roles");
    copy_list(to->row, "teams", to->detail, "teams");
}

static void add_vm(const struct applying *to)
{
    const char *home = json_text(to->detail, "home");
    mark_added(to->row, "pending");
    copy_text(to->row, "user", to->event, "user");
    copy_text(to->row, "name", to->event, "target");
    json_set_text(to->row, "wanted", "running");
    json_set_text(to->row, "stop", "");
    json_set_text(to->row, "home", *home ? home : "lasting");
    json_set_text(to->row, "egress", AUDITED_DEFAULT_EGRESS);
    json_object_set_new(to->row, "egress_hosts", json_array());
    json_object_set_new(to->row, "folders", json_array());
}

/* Older events do not say which kind of stop it was. */
static void set_wanted(const struct applying *to)
{
    json_set_text(to->row, "wanted", to->value);
    copy_text(to->row, "stop", to->detail, "stop");
    if (text_equal(to->value, "stopped") && !json_object_get(to->detail, "stop"))
        json_object_del(to->row, "stop");
}

static void revoke_vm(const struct applying *to)
{
    json_set_text(to->row, "status", "revoked");
    json_set_text(to->row, "wanted", "stopped");
    json_set_text(to->row, "stop", "staff");
}

/* Only a replay after a restore sets egress in the portal's own name. Its event gives what was
 * asked for, but it makes only the part of that which narrows access. */
static void set_egress(const struct applying *to)
{
    if (text_equal(json_text(to->event, "actor"), "portal")) {
        json_object_del(to->row, "egress");
        json_object_del(to->row, "egress_hosts");
        return;
    }
    copy_text(to->row, "egress", to->detail, "level");
    copy_list(to->row, "egress_hosts", to->detail, "hosts");
}

/* Returns the place that the event's folder had in the list, or the list's end. */
static size_t remove_folder(json_t *folders, const json_t *detail)
{
    size_t at = 0;
    while (at < json_array_size(folders) &&
           !text_equal(json_text(json_array_get(folders, at), "path"), json_text(detail, "path")))
        at++;
    json_array_remove(folders, at);
    return at;
}

static void disconnect_folder(const struct applying *to)
{
    remove_folder(json_object_get(to->row, "folders"), to->detail);
}

static void connect_folder(const struct applying *to)
{
    json_t *folders = json_object_get(to->row, "folders");
    json_array_insert_new(folders, remove_folder(folders, to->detail),
                          json_pack("{sssssb}", "path", json_text(to->detail, "path"), "name",
                                    json_text(to->detail, "name"), "writable",
                                    json_flag(to->detail, "writable")));
}

static const struct rule {
    enum event_type type;
    enum audited_kind kind;
    void (*apply)(const struct applying *to);
    const char *value;
} rules[] = {
    {EVENT_DEVICE_ENROLLED, AUDITED_DEVICES, enroll_device, NULL},
    {EVENT_DEVICE_HELD, AUDITED_DEVICES, set_device_status, "held"},
    {EVENT_DEVICE_RELEASED, AUDITED_DEVICES, set_device_status, "active"},
    {EVENT_DEVICE_REVOKED, AUDITED_DEVICES, set_device_status, "revoked"},
    {EVENT_USER_ADDED, AUDITED_USERS, add_user, NULL},
    {EVENT_USER_CHANGED, AUDITED_USERS, change_user, NULL},
    {EVENT_USER_SUSPENDED, AUDITED_USERS, set_status, "suspended"},
    {EVENT_USER_OFFBOARDED, AUDITED_USERS, set_status, "offboarded"},
    {EVENT_USER_RESTORED, AUDITED_USERS, set_status, "active"},
    {EVENT_ADMIN_ADDED, AUDITED_ADMINS, add_admin, NULL},
    {EVENT_ADMIN_RECOVERED, AUDITED_ADMINS, add_admin, NULL},
    {EVENT_ADMIN_SIGNED_IN, AUDITED_ADMINS, activate, NULL},
    {EVENT_ADMIN_REVOKED, AUDITED_ADMINS, set_status, "revoked"},
    {EVENT_VM_ADDED, AUDITED_VMS, add_vm, NULL},
    {EVENT_VM_JOINED, AUDITED_VMS, activate, NULL},
    {EVENT_VM_REVOKED, AUDITED_VMS, revoke_vm, NULL},
    {EVENT_VM_START_WANTED, AUDITED_VMS, set_wanted, "running"},
    {EVENT_VM_STOP_WANTED, AUDITED_VMS, set_wanted, "stopped"},
    {EVENT_VM_EGRESS_SET, AUDITED_VMS, set_egress, NULL},
    {EVENT_VM_FOLDER_CONNECTED, AUDITED_VMS, connect_folder, NULL},
    {EVENT_VM_FOLDER_DISCONNECTED, AUDITED_VMS, disconnect_folder, NULL},
};

static const struct rule *rule_for(const json_t *event)
{
    const char *type = json_text(event, "type");
    for (const struct rule *rule = rules; rule < rules + COUNT(rules); rule++)
        if (text_equal(event_kind(rule->type)->name, type))
            return rule;
    return NULL;
}

static const char *id_in(const json_t *event, enum audited_kind kind)
{
    static const char *const members[AUDITED_KIND_COUNT] = {[AUDITED_DEVICES] = "device",
                                                            [AUDITED_USERS] = "user",
                                                            [AUDITED_ADMINS] = "id",
                                                            [AUDITED_VMS] = "vm"};
    const bool in_detail = kind == AUDITED_ADMINS || kind == AUDITED_VMS;
    return json_text(in_detail ? json_object_get(event, "detail") : event, members[kind]);
}

static json_t *rows_of(struct expected *expected, enum audited_kind kind)
{
    if (!expected->rows[kind])
        expected->rows[kind] = json_object();
    return expected->rows[kind];
}

static json_t *unpack(const json_t *packed)
{
    return json_is_string(packed) ? json_loads(json_string_value(packed), 0, NULL) : json_object();
}

void expected_apply(struct expected *expected, const json_t *event)
{
    if (!expected->first_seq)
        expected->first_seq = json_number(event, "seq");
    const struct rule *rule = rule_for(event);
    if (!rule)
        return;
    json_t *rows = rows_of(expected, rule->kind);
    const char *id = id_in(event, rule->kind);
    const json_t *packed = json_object_get(rows, id);
    if (json_is_true(packed))
        return;
    AUTO_JSON json_t *row = unpack(packed);
    rule->apply(&(struct applying){row, event, json_object_get(event, "detail"), rule->value,
                                   .whole_log = expected->first_seq == 1});
    json_object_set_new(row, EXPECTED_SEQ, json_integer(json_number(event, "seq")));
    AUTO_FREE char *text = json_encode(row);
    json_set_text(rows, id, text);
}

json_t *expected_take(struct expected *expected, enum audited_kind kind, const char *id)
{
    json_t *rows = rows_of(expected, kind);
    json_t *row = unpack(json_object_get(rows, id));
    json_object_set_new(rows, id, json_true());
    return row;
}

void expected_remaining(const struct expected *expected, enum audited_kind kind,
                        struct strlist *ids)
{
    const char *id = NULL;
    json_t *packed = NULL;
    json_object_foreach (expected->rows[kind], id, packed)
        if (json_is_string(packed))
            strlist_add(ids, id);
}

void expected_free(struct expected *expected)
{
    for (size_t kind = 0; kind < AUDITED_KIND_COUNT; kind++)
        json_release(&expected->rows[kind]);
}
