#include "portal/vms/set_aside.h"

#include "api/model/set_aside.h"
#include "base/text.h"
#include "portal/db/sql.h"
#include "portal/vms/store.h"

bool store_note_concern(struct store *store, const char *vm_id, struct error *err)
{
    return sql_run(store, "UPDATE vms SET concerns = concerns + 1 WHERE id = ?",
                   VALUES(TEXT(vm_id)), err);
}

static json_t *read_homes(struct store *store, const struct holder *vm, struct error *err)
{
    AUTO_STRLIST struct strlist texts = {0};
    return sql_get_texts(store, "SELECT set_aside FROM vms WHERE n = ?", VALUES(NUMBER(vm->rowid)),
                         &texts, err)
               ? json_loads(texts.items[0], 0, NULL)
               : NULL;
}

static bool write_homes(struct store *store, const struct holder *vm, const json_t *homes,
                        struct error *err)
{
    AUTO_FREE char *text = json_encode(homes);
    return sql_run(store, "UPDATE vms SET set_aside = ? WHERE n = ?",
                   VALUES(TEXT(text), NUMBER(vm->rowid)), err);
}

static json_t *find_home(const json_t *homes, const char *id)
{
    size_t i = 0;
    json_t *home = NULL;
    json_array_foreach (homes, i, home)
        if (text_equal(json_text(home, "id"), id))
            return home;
    return NULL;
}

/* Records an event for each of `homes` that is not among the `others`. */
static bool record_difference(struct store *store, const struct holder *vm, enum event_type type,
                              const json_t *homes, const json_t *others, struct error *err)
{
    size_t i = 0;
    const json_t *home = NULL;
    json_array_foreach (homes, i, home)
        if (!find_home(others, json_text(home, "id")) &&
            !store_record_vm(store, &(struct actor){.name = vm->name}, type, vm,
                             json_pack("{ssssss}", "home", json_text(home, "id"), "because",
                                       json_text(home, "reason"), "until",
                                       json_text(home, "until")),
                             err))
            return false;
    return true;
}

bool store_note_set_aside(struct store *store, const struct holder *vm, const json_t *ids,
                          int64_t retention, struct error *err)
{
    AUTO_JSON json_t *before = read_homes(store, vm, err);
    AUTO_JSON json_t *after = json_array();
    for (size_t i = 0; before && i < json_array_size(ids); i++) {
        const char *id = json_string_value(json_array_get(ids, i));
        const enum set_aside_cause cause = id ? set_aside_cause_of(id) : SET_ASIDE_NO;
        if (cause == SET_ASIDE_NO || find_home(after, id))
            continue;
        json_t *known = find_home(before, id);
        json_array_append_new(
            after, known
                       ? json_incref(known)
                       : json_pack("{sssssososb}", "id", id, "reason", set_aside_reason(cause),
                                   "since", json_from_time(store_now(store)), "until",
                                   json_from_time(store_now(store) + retention), "discard", false));
    }
    return before && write_homes(store, vm, after, err) &&
           record_difference(store, vm, EVENT_VM_HOME_SET_ASIDE, after, before, err) &&
           record_difference(store, vm, EVENT_VM_HOME_DISCARDED, before, after, err);
}

bool store_discard_homes(struct store *store, const struct change *change, bool *changed,
                         struct error *err)
{
    AUTO_HOLDER struct holder vm = {0};
    AUTO_JSON json_t *homes = store_require_holder(store, HOLDER_VM, change->id, &vm, err)
                                  ? read_homes(store, &vm, err)
                                  : NULL;
    if (!homes)
        return false;
    if (vm.status == STATUS_REVOKED) {
        error_set(err, ERROR_CONFLICT, "%s is revoked, so its agent takes no more orders", vm.name);
        return advise(err, "On its host, delete the folder set-aside in the agent's folder.");
    }
    AUTO_JSON json_t *ids = json_array();
    size_t i = 0;
    json_t *home = NULL;
    json_array_foreach (homes, i, home) {
        if (!json_flag(home, "discard"))
            json_array_append(ids, json_object_get(home, "id"));
        json_object_set_new(home, "discard", json_true());
    }
    *changed = json_array_size(ids) > 0;
    if (!*changed)
        return true;
    AUTO_JSON json_t *detail = change_detail(change);
    json_object_set(detail, "homes", ids);
    return write_homes(store, &vm, homes, err) && store_alert_vm(store, vm.id, err) &&
           store_record_vm(store, change->by, EVENT_VM_DISCARD_WANTED, &vm, json_incref(detail),
                           err);
}

/* No home expires while its owner is suspended or has a laptop on hold. */
bool store_add_set_aside(struct store *store, const struct holder *vm, json_t *state,
                         struct error *err)
{
    struct rows rows = sql_select(
        store,
        "SELECT stop, concerns + (SELECT total(cuts) FROM devices WHERE user = vms.user),"
        " (SELECT state FROM users WHERE email = user) = 'suspended'"
        "  OR EXISTS (SELECT 1 FROM devices WHERE user = vms.user AND +state = 'held'), set_aside"
        " FROM vms WHERE n = ?",
        VALUES(NUMBER(vm->rowid)));
    if (sql_next(&rows)) {
        const bool in_question = sql_number(&rows, 2) != 0;
        json_t *homes = json_loads(sql_text(&rows, 3), 0, NULL);
        size_t i = 0;
        json_t *home = NULL;
        json_array_foreach (homes, i, home)
            if (!in_question && json_time(home, "until") <= store_now(store))
                json_object_set_new(home, "discard", json_true());
        json_object_update_new(state, json_pack("{sssIsbso}", "stop", sql_text(&rows, 0),
                                                "concerns", (json_int_t)sql_number(&rows, 1),
                                                "in_question", in_question, "set_aside", homes));
    }
    return sql_finish(&rows, err);
}
