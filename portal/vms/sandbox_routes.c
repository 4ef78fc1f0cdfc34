/* Setting a sandbox's egress, limits and folders. Each edits the VM's row, and then stores it. */
#include "api/model/egress.h"
#include "api/model/folder.h"
#include "api/model/limits.h"
#include "base/json.h"
#include "base/text.h"
#include "portal/db/reserve.h"
#include "portal/dispatch/rows.h"
#include "portal/settings.h"
#include "portal/vms/policy.h"
#include "portal/vms/sandbox_store.h"

#include <inttypes.h>
#include <string.h>

/* Whether a change to a sandbox's settings only takes access away. Such a change may use the disk's
 * reserve (portal/db/reserve.h), and any other is refused while the disk is full. */

static bool covers_host(const json_t *hosts, const char *wanted)
{
    AUTO_ERROR struct error unreadable = {0};
    struct endpoint target;
    if (!egress_host_parse(wanted, &target, &unreadable))
        return false;
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        struct endpoint listed;
        if (egress_host_parse(json_string_value(json_array_get(hosts, i)), &listed, &unreadable) &&
            egress_host_covers(&listed, &target))
            return true;
    }
    return false;
}

/* To go from `open` to a list of hosts counts as narrowing, whichever hosts the list names. */
static bool egress_narrows(const json_t *before, const json_t *after)
{
    const enum egress_level had = egress_level_named(json_text(before, "egress"));
    const json_t *hosts = json_object_get(after, "egress_hosts");
    for (size_t i = 0; i < json_array_size(hosts); i++)
        if (!covers_host(json_object_get(before, "egress_hosts"),
                         json_string_value(json_array_get(hosts, i))) &&
            !(had == EGRESS_OPEN && egress_level_named(json_text(after, "egress")) < had))
            return false;
    return egress_level_named(json_text(after, "egress")) <= had;
}

static bool covers_folder(const json_t *folders, const json_t *wanted)
{
    for (size_t i = 0; i < json_array_size(folders); i++) {
        const json_t *folder = json_array_get(folders, i);
        if (text_equal(json_text(folder, "path"), json_text(wanted, "path")))
            return json_flag(folder, "writable") || !json_flag(wanted, "writable");
    }
    return false;
}

static bool folders_narrow(const json_t *before, const json_t *after)
{
    const json_t *folders = json_object_get(after, "folders");
    for (size_t i = 0; i < json_array_size(folders); i++)
        if (!covers_folder(json_object_get(before, "folders"), json_array_get(folders, i)))
            return false;
    return true;
}

/* A limit that the portal leaves open can still have a value that the agent chose for its host. */
static bool limits_narrow(const struct settings *settings, const json_t *before,
                          const json_t *after)
{
    AUTO_JSON json_t *old_policy = policy_for_vm(settings, before, false);
    AUTO_JSON json_t *new_policy = policy_for_vm(settings, after, false);
    const json_t *in_force = json_object_get(json_object_get(before, "in_force"), "limits");
    for (const struct limit_kind *kind = limit_kinds; kind < limit_kinds + LIMIT_COUNT; kind++) {
        const json_t *old_value =
            json_object_get(json_object_get(old_policy, "limits"), kind->name);
        const json_t *new_value =
            json_object_get(json_object_get(new_policy, "limits"), kind->name);
        if (old_value == new_value || json_equal(old_value, new_value))
            continue;
        const int64_t wanted = json_integer_value(new_value);
        const int64_t had = json_integer_value(old_value) > 0 ? json_integer_value(old_value)
                                                              : json_number(in_force, kind->name);
        if (wanted <= 0 || (had > 0 && wanted > had))
            return false;
    }
    return true;
}

/* True if `after` allows no host, folder or resource that `before` does not. Both are VM rows. */
static bool sandbox_change_narrows(const struct settings *settings, const json_t *before,
                                   const json_t *after)
{
    return egress_narrows(before, after) && folders_narrow(before, after) &&
           limits_narrow(settings, before, after);
}

/* Adds to the event's detail. */
typedef bool row_editor(struct call *call, json_t *row, json_t *detail, struct error *err);

static json_t *fetch_vm(const struct call *call, const char *id, struct error *err)
{
    const struct selection selection = rows_visible(call, &vms_resource);
    return store_row(call->store, &selection, id, err);
}

static bool edit(struct call *call, row_editor *editor, enum event_type type, struct error *err)
{
    AUTO_HOLDER struct holder vm = {0};
    const char *reason = call_text(call, "reason", OPTIONAL, REASON_MAX_BYTES, err);
    if (!reason || !store_require_holder(call->store, HOLDER_VM, call->path_key, &vm, err))
        return false;
    if (vm.status == STATUS_REVOKED) {
        error_set(err, ERROR_CONFLICT, "%s is revoked, and that is final", vm.name);
        return advise(err, "Add it again with 'sandbox-admin vms add'.");
    }
    AUTO_JSON json_t *before = fetch_vm(call, vm.id, err);
    AUTO_JSON json_t *row = json_deep_copy(before);
    AUTO_JSON json_t *detail = json_object();
    if (!row || !editor(call, row, detail, err))
        return false;
    json_set_nonempty(detail, "reason", reason);
    if (sandbox_change_narrows(&call->portal->settings, before, row))
        store_use_reserve(call->store);
    const bool changed = !json_equal(row, before);
    if (changed &&
        !store_set_sandbox(call->store, &call->actor, &vm, row, type, json_incref(detail), err))
        return false;
    call->reply = fetch_vm(call, vm.id, err);
    return json_object_set_new(call->reply, "changed", json_boolean(changed)) == 0;
}

static bool add_hosts(struct call *call, enum presence presence, json_t *row, json_t *detail,
                      struct error *err)
{
    const json_t *typed = call_texts(call, "hosts", presence, EGRESS_MOST_HOSTS, err);
    json_t *hosts = json_object_get(row, "egress_hosts");
    for (size_t i = 0; i < json_array_size(typed); i++) {
        struct endpoint host;
        if (!egress_host_parse(json_string_value(json_array_get(typed, i)), &host, err))
            return false;
        AUTO_FREE char *spelled = egress_host_format(&host);
        size_t at = 0;
        while (at < json_array_size(hosts) &&
               !text_equal(json_string_value(json_array_get(hosts, at)), spelled))
            at++;
        if (at == json_array_size(hosts))
            json_array_append_new(hosts, json_string(spelled));
    }
    if (json_array_size(hosts) > EGRESS_MOST_HOSTS) {
        error_set(err, ERROR_CONFLICT, "a sandbox can have %d named hosts", EGRESS_MOST_HOSTS);
        return advise(err, "Set a shorter list with 'vms egress', using *. for related ones.");
    }
    json_set_text(detail, "level", json_text(row, "egress"));
    if (json_array_size(hosts) > 0)
        json_object_set(detail, "hosts", hosts);
    return typed != NULL;
}

static bool set_egress(struct call *call, json_t *row, json_t *detail, struct error *err)
{
    const bool follows = text_equal(json_text(call->body, "egress"), "default");
    const char *level =
        follows ? call->portal->settings.egress : call_choice(call, "egress", &vms_resource, err);
    if (!level)
        return false;
    if (json_array_size(json_object_get(call->body, "hosts")) > 0 &&
        (follows || egress_level_named(level) < EGRESS_NAMED)) {
        error_set(err, ERROR_USAGE, "the level %s takes no hosts", follows ? "default" : level);
        return advise(err, "Use the level named.");
    }
    json_set_text(detail, "was", json_text(row, "egress"));
    json_set_text(row, "egress", level);
    json_set_text(row, "egress_source", follows ? "default" : "own");
    json_array_clear(json_object_get(row, "egress_hosts"));
    return add_hosts(call, OPTIONAL, row, detail, err);
}

static bool allow_hosts(struct call *call, json_t *row, json_t *detail, struct error *err)
{
    const enum egress_level level = egress_level_named(json_text(row, "egress"));
    json_set_text(detail, "was", egress_level_names[level]);
    json_set_text(row, "egress", egress_level_names[GREATER(level, EGRESS_NAMED)]);
    json_set_text(row, "egress_source", "own");
    return add_hosts(call, REQUIRED, row, detail, err);
}

static bool set_limits(struct call *call, json_t *row, json_t *detail, struct error *err)
{
    for (const struct limit_kind *kind = limit_kinds; kind < limit_kinds + LIMIT_COUNT; kind++) {
        json_t *value = json_object_get(call->body, kind->name);
        const int64_t amount = json_integer_value(value);
        if (!value)
            continue;
        json_object_set(detail, kind->name, value);
        if (text_equal(json_string_value(value), "default")) {
            json_object_del(json_object_get(row, "limits"), kind->name);
        } else if (json_is_integer(value) &&
                   (amount == 0 || (amount >= kind->least && amount <= kind->most))) {
            json_object_set(json_object_get(row, "limits"), kind->name, value);
        } else {
            error_set(err, ERROR_USAGE, "the limit %s is out of range", kind->name);
            return advise(err,
                          "Give a whole number from %" PRId64 " to %" PRId64
                          ", 0 for no limit, or default.",
                          kind->least, kind->most);
        }
    }
    return true;
}

/* By its name or its path. The size of the list if there is none. */
static size_t find_folder(const json_t *folders, const char *called)
{
    size_t i = 0;
    const json_t *folder = NULL;
    json_array_foreach (folders, i, folder)
        if (text_equal(json_text(folder, "name"), called) ||
            text_equal(json_text(folder, "path"), called))
            break;
    return i;
}

/* Connecting a path again changes its name or its mode. */
static bool connect_folder(struct call *call, json_t *row, json_t *detail, struct error *err)
{
    const char *path = call_text(call, "path", REQUIRED, REASON_MAX_BYTES, err);
    const char *given = path && folder_check_path(path, err)
                            ? call_text(call, "name", OPTIONAL, NAME_MAX_BYTES, err)
                            : NULL;
    const char *name = !given ? NULL : *given ? given : strrchr(path, '/') + 1;
    if (!name || !folder_check_name(name, err))
        return false;
    if (text_equal(json_text(row, "kind"), "vm")) {
        error_set(err, ERROR_CONFLICT, "%s is no container", json_text(row, "name"));
        return advise(err, "It sees the machine's folders already, as their permissions allow.");
    }
    json_t *folders = json_object_get(row, "folders");
    const size_t at = find_folder(folders, path);
    json_array_remove(folders, at);
    if (find_folder(folders, name) < json_array_size(folders)) {
        error_set(err, ERROR_CONFLICT, "another folder is connected as %s", name);
        return advise(err, "Give this one another name, or disconnect that one.");
    }
    if (json_array_size(folders) == FOLDERS_MOST) {
        error_set(err, ERROR_CONFLICT, "a sandbox can have %d connected folders", FOLDERS_MOST);
        return advise(err, "Disconnect one, or connect a folder that holds several.");
    }
    json_t *folder = json_pack("{sssssb}", "path", path, "name", name, "writable",
                               json_flag(call->body, "writable"));
    json_object_update(detail, folder);
    json_array_insert_new(folders, at, folder);
    return true;
}

static bool disconnect_folder(struct call *call, json_t *row, json_t *detail, struct error *err)
{
    const char *called = call_text(call, "path", REQUIRED, REASON_MAX_BYTES, err);
    if (!called)
        return false;
    json_t *folders = json_object_get(row, "folders");
    const size_t at = find_folder(folders, called);
    json_object_update(detail, json_array_get(folders, at));
    if (json_array_remove(folders, at) == 0)
        return true;
    error_set(err, ERROR_NOT_FOUND, "%s has no folder \"%s\"", json_text(row, "name"), called);
    return advise(err, "'sandbox-admin vms show' lists its folders.");
}

static bool sandboxes_egress(struct call *call, struct error *err)
{
    return edit(call, set_egress, EVENT_VM_EGRESS_SET, err);
}

static bool sandboxes_allow(struct call *call, struct error *err)
{
    return edit(call, allow_hosts, EVENT_VM_EGRESS_SET, err);
}

static bool sandboxes_limit(struct call *call, struct error *err)
{
    return edit(call, set_limits, EVENT_VM_LIMITS_SET, err);
}

static bool sandboxes_connect(struct call *call, struct error *err)
{
    return edit(call, connect_folder, EVENT_VM_FOLDER_CONNECTED, err);
}

static bool sandboxes_disconnect(struct call *call, struct error *err)
{
    return edit(call, disconnect_folder, EVENT_VM_FOLDER_DISCONNECTED, err);
}

const struct route sandbox_routes[] = {
    {POST, "/v1/vms/{id}/egress", WRITES_ONCE, sandboxes_egress, .permit = PERMIT_SET_EGRESS},
    {POST, "/v1/vms/{id}/allow", WRITES_ONCE, sandboxes_allow, .permit = PERMIT_SET_EGRESS},
    {POST, "/v1/vms/{id}/limit", WRITES_ONCE, sandboxes_limit, .permit = PERMIT_SHAPE_VM},
    {POST, "/v1/vms/{id}/connect", WRITES_ONCE, sandboxes_connect, .permit = PERMIT_SHAPE_VM},
    {POST, "/v1/vms/{id}/disconnect", WRITES_ONCE, sandboxes_disconnect, .permit = PERMIT_SHAPE_VM},
    {GET, "/v1/hosts", LIST(hosts_resource)},
    {GET, "/v1/hosts/count", COUNTED(hosts_resource)},
    {GET, "/v1/hosts/{id}", SHOW(hosts_resource)},
    {0},
};
