#include "agent/portal/witness.h"

#include "base/text.h"

json_t *witness_to_show(const struct spool *spool)
{
    return json_copy(spool->statement);
}

static void keep(struct spool *spool, json_t *object, const char *key, json_t *value)
{
    spool->unsaved = spool->unsaved || !json_equal(json_object_get(object, key), value);
    json_object_set_new(object, key, value);
}

/* True if the portal has lost a block. One that released the block would still know its stamp. */
static bool is_forgotten(const json_t *kept, const json_t *device)
{
    if (text_equal(json_text(kept, "status"), "revoked"))
        return !text_equal(json_text(device, "status"), "revoked");
    return text_equal(json_text(kept, "status"), "held") &&
           json_number(device, "stamp") < json_number(kept, "stamp");
}

static void take_device(struct spool *spool, json_t *device)
{
    const char *id = json_text(device, "id");
    const json_t *kept = json_object_get(spool->blocks, id);
    const int64_t stamp = json_number(device, "stamp");
    if (is_forgotten(kept, device)) {
        json_object_set_new(device, "allowed", json_false());
        return;
    }

    /* After a rollback, a new block can have the same number as one that was carried out before. */
    const int64_t cuts = json_number(device, "cuts");
    if (kept && stamp > json_number(kept, "stamp") && cuts > 0 &&
        json_number(spool->cuts, id) >= cuts)
        spool_set_cuts(spool, id, cuts - 1);
    if (stamp || kept)
        keep(
            spool, spool->blocks, id,
            json_pack("{sIss}", "stamp", (json_int_t)stamp, "status", json_text(device, "status")));
}

void witness_take_reply(struct spool *spool, json_t *reply)
{
    size_t i = 0;
    json_t *value = NULL;
    json_array_foreach (json_object_get(reply, "devices"), i, value)
        take_device(spool, value);
    json_array_foreach (json_object_get(reply, "revoked"), i, value) {
        const char *id = json_string_value(value);
        if (id && !text_equal(json_text(json_object_get(spool->blocks, id), "status"), "revoked"))
            keep(spool, spool->blocks, id, json_pack("{ss}", "status", "revoked"));
    }
    const char *key = NULL;
    json_object_foreach (json_object_get(reply, "witness"), key, value)
        keep(spool, spool->statement, key, json_incref(value));
}

void witness_note_revoked(struct spool *spool)
{
    keep(spool, spool->statement, "revoked", json_true());
}
