#include "portal/dispatch/router.h"

#include "api/model/spend.h"
#include "base/crypto/secret.h"
#include "base/text.h"
#include "portal/audit/archived.h"
#include "portal/audit/rows_routes.h"
#include "portal/backup/recovery_routes.h"
#include "portal/backup/routes.h"
#include "portal/ca/routes.h"
#include "portal/db/reserve.h"
#include "portal/devices/store.h"
#include "portal/dispatch/authorize.h"
#include "portal/dispatch/handlers.h"
#include "portal/dispatch/idempotency.h"
#include "portal/google/routes.h"
#include "portal/sessions/store.h"
#include "portal/spend/routes.h"
#include "portal/staff/store.h"
#include "portal/users/blocking_store.h"
#include "portal/vms/set_aside.h"
#include "portal/vms/store.h"
#include "portal/vms/witness_routes.h"

#include <string.h>

#define TAKES(...)                                                                                 \
    .parameters = (const char *const[])                                                            \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }
#define LIST_BY(handler, of)                                                                       \
    READS, handler, .resource = &(of),                                                             \
                    TAKES("q", "sort", "limit", "after", "before", "around", "from")
#define LIST(of) LIST_BY(rows_list, of)
#define COUNTED(of) READS, rows_count, .resource = &(of), TAKES("q")
#define SHOW(of) READS, rows_show, .resource = &(of)
#define CHANGE(of, how, needed)                                                                    \
    WRITES_ONCE, rows_change, .permit = (needed), .resource = &(of), .change = (how)
#define BLOCK(how, needed)                                                                         \
    WRITES_ONCE, devices_block, .permit = (needed), .resource = &devices_resource,                 \
                                .change = (how), .locks_out = true
#define RELEASE                                                                                    \
    WRITES_ONCE, devices_release, .permit = PERMIT_HOLD, .resource = &devices_resource,            \
                                  .change = store_release_device
#define BLOCK_PEOPLE(how, needed)                                                                  \
    WRITES_ONCE, people_block, .permit = (needed), .resource = &users_resource, .change = (how),   \
                               .locks_out = true
#define IMPORT(step) WRITES_ONCE, step, .permit = PERMIT_IMPORT_SPEND
#define VISIT(first, call, last)                                                                   \
    CALLS_OUT, first, FOR_ANYONE, .for_browser = true, .outside = (call), .after = (last)

/* The first match wins, so a fixed word comes before the {key} that could stand for it. */
const struct route routes[] = {
    {GET, "/v1/whoami", READS, identity_whoami, .audience = FOR_HOLDER},
    {GET, "/v1/authority", READS, identity_authority, .audience = FOR_ANYONE},
    {GET, "/v1/health", PROBES, .audience = FOR_ANYONE},
    {POST, "/v1/authority/confirm", WRITES, authorities_confirm, .audience = FOR_HOLDER},
    {POST, "/v1/device/renew", WRITES, identity_renew, FOR_DEVICE, .stage = TRY_RENEWAL,
     .prepare = identity_sign_renewal},

    {GET, "/v1/overview", READS, overview_show, .resource = &concerns_resource, .costly = true,
     TAKES("trends")},
    {GET, "/v1/search", READS, search_everything, .resource = &matches_resource,
     TAKES("q", "limit")},

    {POST, "/v1/enrollments", WRITES, enrollments_start, .audience = FOR_ANYONE},
    {POST, "/v1/enrollments/{reference}/finish", WRITES, enrollments_finish,
     .audience = FOR_ANYONE},
    {POST, "/v1/enrollments/{reference}/status", READS, enrollments_status, .audience = FOR_ANYONE},
    {GET, SIGN_IN_START_PATH, VISIT(sign_in_open, sign_in_discover, sign_in_send_on),
     TAKES("state")},
    {GET, SIGN_IN_CALLBACK_PATH, VISIT(sign_in_return, sign_in_redeem, sign_in_hand_back),
     TAKES("state", "code", "iss", "error", "error_description")},
    {GET, "/v1/enrollments", LIST(enrollments_resource)},
    {GET, "/v1/enrollments/count", COUNTED(enrollments_resource)},
    {GET, "/v1/enrollments/{reference}", SHOW(enrollments_resource)},
    {POST, "/v1/enrollments/{reference}/approve", WRITES_ONCE, enrollments_approve,
     .permit = PERMIT_APPROVE},

    {GET, "/v1/devices", LIST(devices_resource)},
    {GET, "/v1/devices/count", COUNTED(devices_resource)},
    {GET, "/v1/devices/{id}", SHOW(devices_resource)},
    {GET, "/v1/devices/{id}/addresses", READS, devices_addresses, .permit = PERMIT_READ_AUDIT,
     .costly = true, TAKES("since")},
    {GET, "/v1/devices/{id}/gaps", READS, devices_gaps, .permit = PERMIT_READ_AUDIT,
     TAKES("since")},
    {POST, "/v1/devices/resolve", READS, devices_resolve, .resource = &devices_resource},
    {POST, "/v1/devices/receipts", READS, devices_receipts, .resource = &devices_resource},
    {POST, "/v1/devices/revoke", BLOCK(store_revoke_device, PERMIT_REVOKE)},
    {POST, "/v1/devices/hold", BLOCK(store_hold_device, PERMIT_HOLD)},
    {POST, "/v1/devices/release", RELEASE},
    {POST, "/v1/devices/{id}/revoke", BLOCK(store_revoke_device, PERMIT_REVOKE)},
    {POST, "/v1/devices/{id}/hold", BLOCK(store_hold_device, PERMIT_HOLD)},
    {POST, "/v1/devices/{id}/release", RELEASE},

    {GET, "/v1/vms", LIST(vms_resource)},
    {GET, "/v1/vms/count", COUNTED(vms_resource)},
    {GET, "/v1/vms/{id}", SHOW(vms_resource)},
    {POST, "/v1/vms", WRITES, vms_add, .permit = PERMIT_ADD_VM},
    {POST, "/v1/vms/resolve", READS, rows_resolve, .resource = &vms_resource},
    {POST, "/v1/vms/start", CHANGE(vms_resource, store_start_vm, PERMIT_START_VM)},
    {POST, "/v1/vms/stop", CHANGE(vms_resource, store_stop_vm, PERMIT_STOP_VM), .locks_out = true},
    {POST, "/v1/vms/revoke", CHANGE(vms_resource, store_revoke_vm, PERMIT_REVOKE),
     .locks_out = true},
    {POST, "/v1/vms/discard", CHANGE(vms_resource, store_discard_homes, PERMIT_STOP_VM)},
    {POST, "/v1/vms/{id}/egress", WRITES_ONCE, sandboxes_egress, .permit = PERMIT_SET_EGRESS},
    {POST, "/v1/vms/{id}/allow", WRITES_ONCE, sandboxes_allow, .permit = PERMIT_SET_EGRESS},
    {POST, "/v1/vms/{id}/limit", WRITES_ONCE, sandboxes_limit, .permit = PERMIT_SHAPE_VM},
    {POST, "/v1/vms/{id}/connect", WRITES_ONCE, sandboxes_connect, .permit = PERMIT_SHAPE_VM},
    {POST, "/v1/vms/{id}/disconnect", WRITES_ONCE, sandboxes_disconnect, .permit = PERMIT_SHAPE_VM},
    {GET, "/v1/hosts", LIST(hosts_resource)},
    {GET, "/v1/hosts/count", COUNTED(hosts_resource)},
    {GET, "/v1/hosts/{id}", SHOW(hosts_resource)},

    {GET, "/v1/sessions", LIST(sessions_resource)},
    {GET, "/v1/sessions/count", COUNTED(sessions_resource)},
    {GET, "/v1/sessions/{id}", SHOW(sessions_resource)},
    {POST, "/v1/sessions/resolve", READS, rows_resolve, .resource = &sessions_resource},
    {POST, "/v1/sessions/end", CHANGE(sessions_resource, store_end_session, PERMIT_END_SESSION),
     .locks_out = true},

    {GET, "/v1/device/vms", READS, ssh_list_vms, .audience = FOR_DEVICE},
    {POST, "/v1/device/vms/start", WRITES, owner_start, .audience = FOR_DEVICE},
    {POST, "/v1/device/vms/stop", WRITES, owner_stop, .audience = FOR_DEVICE},
    {POST, "/v1/device/ssh", WRITES, ssh_mint, FOR_DEVICE, .stage = TRY_SSH},
    {POST, "/v1/agent/join", WRITES, vms_join, .audience = FOR_ANYONE},
    {POST, "/v1/agent/renew", WRITES, vms_renew, FOR_VM, .takes_expired = true},
    {POST, "/v1/agent/sync", MOSTLY_READS, agent_sync, .audience = FOR_VM,
     .if_unknown = witness_take_from_unknown_vm},
    {POST, "/v1/agent/final-report", WRITES, agent_final_report, FOR_VM, .takes_revoked = true,
     .locks_out = true},

    {GET, "/v1/users", LIST(users_resource)},
    {GET, "/v1/users/count", COUNTED(users_resource)},
    {GET, "/v1/users/{email}", SHOW(users_resource)},
    {GET, "/v1/users/{email}/diagnosis", READS, people_diagnose, .permit = PERMIT_READ_DEVICES,
     TAKES("device")},
    {POST, "/v1/users", WRITES_ONCE, users_add, .permit = PERMIT_ADD_USER},
    {POST, "/v1/users/resolve", READS, people_resolve, .permit = PERMIT_SUSPEND,
     .resource = &users_resource},
    {POST, "/v1/users/receipts", READS, people_receipts, .permit = PERMIT_SUSPEND,
     .resource = &users_resource},
    {POST, "/v1/users/suspend", BLOCK_PEOPLE(store_suspend_user, PERMIT_SUSPEND)},
    {POST, "/v1/users/offboard", BLOCK_PEOPLE(store_offboard_user, PERMIT_OFFBOARD)},
    {POST, "/v1/users/restore", CHANGE(users_resource, store_restore_user, PERMIT_SUSPEND)},
    {POST, "/v1/users/{email}/set", WRITES_ONCE, users_set, .permit = PERMIT_CHANGE_USER},
    {POST, "/v1/users/{email}/invite", WRITES, users_invite, .permit = PERMIT_INVITE},

    {GET, "/v1/admins", LIST(admins_resource)},
    {GET, "/v1/admins/count", COUNTED(admins_resource)},
    {GET, "/v1/admins/{id}", SHOW(admins_resource)},
    {POST, "/v1/admins", WRITES_ONCE, admins_add, .permit = PERMIT_ADD_ADMIN},
    {POST, "/v1/admins/renew", WRITES, admins_renew, .audience = FOR_STAFF},
    {POST, "/v1/admins/resolve", READS, admins_resolve, .resource = &admins_resource},
    {POST, "/v1/admins/revoke", WRITES_ONCE, admins_revoke, .permit = PERMIT_REVOKE,
     .resource = &admins_resource, .change = store_revoke_admin, .locks_out = true},

    {GET, "/v1/authorities", READS, authorities_list, .resource = &authorities_resource,
     .costly = true},
    {POST, "/v1/authorities/request", WRITES, authorities_request, .permit = PERMIT_ROTATE},
    {POST, "/v1/authorities/rotate", WRITES_ONCE, authorities_rotate, .permit = PERMIT_ROTATE},
    {POST, "/v1/authorities/retire", WRITES_ONCE, authorities_retire, .permit = PERMIT_ROTATE},
    {POST, "/v1/recovery-key/prove", WRITES_ONCE, recovery_key_prove,
     .permit = PERMIT_PROVE_RECOVERY_KEY},
    {GET, "/v1/stragglers", LIST(stragglers_resource), .costly = true},
    {GET, "/v1/stragglers/count", COUNTED(stragglers_resource), .costly = true},
    {GET, "/v1/stragglers/{id}", SHOW(stragglers_resource)},

    {GET, "/v1/spend", READS, spend_report, .resource = &spend_resources[BY_USER], .bulky = true,
     TAKES("month", "by", "user", "team", "project", "model", "outside", "q", "sort", "offset",
           "limit", "daily")},
    {GET, "/v1/spend/alerts", READS, spend_alerts, .resource = &spend_alerts_resource,
     .bulky = true, TAKES("month")},
    {GET, "/v1/spend/budgets", READS, budgets_list, .resource = &budgets_resource, .bulky = true,
     TAKES("month", "user", "team")},
    {POST, "/v1/spend/budgets", WRITES_ONCE, budgets_set, .permit = PERMIT_SET_BUDGET},
    {GET, "/v1/spend/imports", READS, imports_list, .resource = &spend_imports_resource},
    {GET, "/v1/spend/imports/{id}", READS, imports_show, .resource = &spend_imports_resource},
    {POST, "/v1/spend/imports", IMPORT(imports_open)},
    {POST, "/v1/spend/imports/{id}/pieces", IMPORT(imports_stage)},
    {POST, "/v1/spend/imports/{id}/close", IMPORT(imports_close)},
    {POST, "/v1/spend/imports/{id}/settle", IMPORT(imports_settle)},
    {POST, "/v1/spend/imports/{id}/undo", IMPORT(imports_undo)},

    {GET, "/v1/events", LIST_BY(archived_list, events_resource)},
    {GET, "/v1/events/count", READS, rows_count, .resource = &events_resource, TAKES("q", "most")},
    {GET, "/v1/events/stream", STREAMS, events_stream, TAKES("q", "after", "backlog", "changes")},
    {GET, "/v1/events/{seq}", SHOW(events_resource)},
    {POST, "/v1/exports", WRITES, exports_record, .audience = FOR_STAFF},
    {GET, "/v1/audit/checkpoint", READS, evidence_checkpoint, .permit = PERMIT_VERIFY_AUDIT,
     TAKES("q")},
    {GET, "/v1/audit/chain", READS, evidence_chain, .permit = PERMIT_VERIFY_AUDIT, .bulky = true,
     TAKES("after", "words_after")},
    {GET, "/v1/audit/rows", READS, audited_rows, .permit = PERMIT_VERIFY_AUDIT, .bulky = true,
     TAKES("resource", "from")},

    {POST, "/v1/user-imports", WRITES, people_import_start, .permit = PERMIT_IMPORT_USERS},
    {GET, "/v1/user-imports/{id}", READS, people_import_show, .permit = PERMIT_IMPORT_USERS},
    {POST, "/v1/user-imports/{id}/rows", WRITES, people_import_stage,
     .permit = PERMIT_IMPORT_USERS},
    {POST, "/v1/user-imports/{id}/accept", WRITES_ONCE, people_import_accept,
     .permit = PERMIT_IMPORT_USERS},

    {GET, "/v1/users/{email}/provisioning", READS, provision_show, .permit = PERMIT_READ_VMS},
    {POST, "/v1/users/{email}/provision-plan", READS, provision_plan, .permit = PERMIT_PROVISION},
    {POST, "/v1/users/{email}/provision", WRITES_ONCE, provision_start, .permit = PERMIT_PROVISION},
    {GET, "/v1/google/sources", READS, google_sources, .resource = &sources_resource},
    {GET, "/v1/google/checks", CALLS_OUT, google_check_prepare, .permit = PERMIT_PROVISION,
     .outside = google_check_run, .after = google_check_answer},
    {POST, "/v1/model-calls", WRITES, model_calls_import, .permit = PERMIT_IMPORT_CALLS},
};

const size_t route_count = COUNT(routes);

const char *method_name(enum method method)
{
    return method == GET ? "GET" : "POST";
}

static bool path_matches(const char *pattern, const char *path, char **key)
{
    const size_t fixed = strcspn(pattern, "{");
    if (!pattern[fixed])
        return text_equal(pattern, path);
    if (strncmp(pattern, path, fixed) != 0)
        return false;
    const size_t length = strcspn(path + fixed, "/");
    if (length == 0 || !text_equal(strchr(pattern, '}') + 1, path + fixed + length))
        return false;
    *key = xstrndup(path + fixed, length);
    return true;
}

const struct route *route_find(enum method method, const char *path, char **key, struct error *err)
{
    const struct route *other = NULL;
    for (const struct route *route = routes; route < routes + route_count; route++) {
        if (!path_matches(route->path, path, key))
            continue;
        if (route->method == method)
            return route;
        other = route;
        string_release(key);
    }
    if (other) {
        error_set(err, ERROR_METHOD, "%.200s does not take %s", path, method_name(method));
        error_set_next(err, "Use %s.", method_name(other->method));
    } else {
        error_set(err, ERROR_NOT_FOUND, "the portal has no route %.200s", path);
        error_set_next(err, "See docs/openapi.yaml; the portal may be older than this client.");
    }
    return NULL;
}

/* A mistyped filter parameter must not list everything. Browsers and identity providers add
 * parameters of their own, so public routes take any. */
static bool check_parameters(const struct call *call, struct error *err)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (call->query, name, value) {
        const char *const *known = call->route->parameters;
        while (known && *known && !text_equal(*known, name))
            known++;
        if ((!known || !*known) && call->route->audience != FOR_ANYONE) {
            error_set(err, ERROR_USAGE, "%s has no parameter \"%s\"", call->route->path, name);
            return advise(err, "docs/openapi.yaml lists its parameters.");
        }
    }
    return true;
}

static bool read_body(struct call *call, struct error *err)
{
    if (call->body)
        return true;
    json_error_t fault;
    call->body =
        json_loads(*call->raw_body ? call->raw_body : "{}", JSON_REJECT_DUPLICATES, &fault);
    if (json_is_object(call->body))
        return true;
    error_set(err, ERROR_USAGE, "the body is not a JSON object%s%s", call->body ? "" : ": ",
              call->body ? "" : fault.text);
    return advise(err, "Send one object, in UTF-8.");
}

static bool run_once(struct call *call, struct error *err)
{
    if (strlen(call->idempotency_key) > NAME_MAX_BYTES) {
        error_set(err, ERROR_USAGE, "the Idempotency-Key is longer than %d bytes", NAME_MAX_BYTES);
        return advise(err, "Shorten it.");
    }
    AUTO_FREE char *request = xasprintf("%s %s %s", call->route->path,
                                        call->path_key ? call->path_key : "", call->raw_body);
    const struct sha256_hex hash = secret_hash(request);
    const struct reply_key key = {call->holder.id, call->idempotency_key, hash.text};
    if (!store_find_reply(call->store, &key, &call->reply, err))
        return false;
    return call->reply || (call->route->handler(call, err) &&
                           store_keep_reply(call->store, &key, call->reply, err));
}

/* The request is refused whatever the handler does, but its changes are kept. True only if it must
 * first go to the writer. */
static bool meet_unknown_holder(struct call *call, struct error *err)
{
    AUTO_ERROR struct error failure = {0};
    call->needs_writer = false;
    if (!read_body(call, &failure) || !call->route->if_unknown(call, &failure))
        return false;
    if (call->needs_writer)
        error_clear(err);
    call->keep_changes = call->may_write;
    return call->needs_writer;
}

bool route_run(struct call *call, struct error *err)
{
    if (!gate_admit(call, err))
        return err->code == ERROR_HOLDER_UNKNOWN && call->route->if_unknown &&
               meet_unknown_holder(call, err);
    if (!restored_admit(call, err) || !check_parameters(call, err) || !read_body(call, err))
        return false;
    const enum route_mode mode = call->route->mode;
    call->needs_writer = !call->may_write && (mode == WRITES || mode == WRITES_ONCE);
    if (call->needs_writer)
        return !call->route->prepare || call->route->prepare(call, err);
    if (call->route->locks_out)
        store_use_reserve(call->store);
    if (mode == WRITES_ONCE && call->idempotency_key)
        return run_once(call, err);
    return call->route->handler(call, err);
}

bool route_resume(struct call *call, struct error *err)
{
    return gate_admit(call, err) && call->route->after(call, err);
}
