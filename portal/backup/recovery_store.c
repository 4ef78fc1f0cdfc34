#include "portal/backup/recovery_store.h"

#include "base/text.h"
#include "portal/audit/store.h"
#include "portal/db/store.h"

#define RECOVERY_KEY "recovery_key"

json_t *store_recovery_key(struct store *store, struct error *err)
{
    return meta_get(store, RECOVERY_KEY, err);
}

bool store_set_first_recovery_key(struct store *store, const char *id, struct error *err)
{
    AUTO_JSON json_t *record = json_pack("{ss}", "id", id);
    return meta_set(store, RECOVERY_KEY, record, err);
}

bool store_note_recovery_key(struct store *store, const struct actor *by, const char *id,
                             struct error *err)
{
    AUTO_JSON json_t *before = store_recovery_key(store, err);
    if (!before || text_equal(json_text(before, "id"), id))
        return before != NULL;
    json_t *detail = json_object();
    json_set_nonempty(detail, "replaces", json_text(before, "id"));
    return store_record(store, by,
                        (struct event_draft){EVENT_RECOVERY_KEY_SET, id, .detail = detail}, err) &&
           store_set_first_recovery_key(store, id, err);
}

bool store_note_recovery_proof(struct store *store, const struct actor *by, const char *id,
                               struct error *err)
{
    AUTO_JSON json_t *record =
        json_pack("{sssossss}", "id", id, "proved", json_from_time(store_now(store)), "by",
                  by->name, "epoch", store_epoch(store));
    return store_note_recovery_key(store, &(struct actor){.name = "portal"}, id, err) &&
           meta_set(store, RECOVERY_KEY, record, err) &&
           store_record(store, by, (struct event_draft){EVENT_RECOVERY_KEY_PROVED, .target = id},
                        err);
}
