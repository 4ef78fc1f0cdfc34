#include "api/audit/inspection.h"

#include "api/audit/exported.h"
#include "api/model/archive.h"
#include "api/model/event.h"
#include "base/text.h"

#include <inttypes.h>

#define BY_PORTAL "the portal signed"
#define BY_CLIENT "this client verified"

bool inspection_begin(struct inspection *inspection, const char *authorities, const json_t *reply,
                      struct error *err)
{
    json_t *checkpoint = json_object_get(reply, "checkpoint");
    inspection->signers = signers_read(authorities);
    if (checkpoint_check(checkpoint, &inspection->signers) != SIGNATURE_GOOD) {
        error_set(err, ERROR_PORTAL_UNTRUSTED,
                  "the portal's checkpoint is not signed by an authority that you trust");
        return advise(err, "Check that --ca names this portal's authority.");
    }
    /* A retired authority is trusted for older checkpoints, but never for the current one. */
    inspection->authorities = xasprintf("%s%s", authorities, json_text(reply, "retired"));
    signers_free(&inspection->signers);
    inspection->signers = signers_read(inspection->authorities);
    json_keep(&inspection->last_kept, json_object_get(reply, "last_kept"));
    if (json_is_object(json_object_get(reply, "anchor")))
        json_keep(&inspection->anchor, json_object_get(reply, "anchor"));
    inspection->has_rows = json_flag(reply, "has_rows");
    inspection->after = baseline_begin(checkpoint);
    return true;
}

static void consult_memory(struct inspection *inspection)
{
    struct walk *walk = &inspection->walk;
    const char *remembered = baseline_hash(&inspection->before, walk->seq);
    if (remembered)
        walk_compare(walk, &inspection->client, remembered, BY_CLIENT,
                     inspection->before.checkpoint);
    baseline_note(&inspection->after, walk->seq, walk->hash);
}

static void stand_at(struct inspection *inspection, int64_t seq, const char *hash)
{
    inspection->walk.seq = seq;
    string_set(&inspection->walk.hash, hash);
    consult_memory(inspection);
}

static void see_archived(void *context, json_t *event, const char *hash)
{
    struct inspection *inspection = context;
    if (inspection->walk.events++ == 0)
        inspection->archives_from = json_number(event, "seq");
    stand_at(inspection, json_number(event, "seq"), hash);
    expected_apply(inspection->expected, event);
}

static bool follow_archives(struct inspection *inspection, const struct strlist *archives,
                            struct error *err)
{
    const int64_t last = json_number(inspection->anchor, "seq");
    if (last == 0) {
        error_set(err, ERROR_USAGE, "this portal has archived no events");
        return advise(err, "To check a file on its own, use 'sandbox-admin audit check'.");
    }
    AUTO(series_free)
    struct series series = {
        .unanchored = true, .last = last, .observer = {see_archived, inspection}};
    for (size_t i = 0; i < archives->count; i++)
        if (!series_follow(&series, archives->items[i], inspection->authorities, err))
            return false;
    if (series.seq == last && text_equal(series.hash, json_text(inspection->anchor, "hash")))
        return true;
    error_set(err, ERROR_FAILED,
              "the archives do not lead to event %" PRId64 ", where the log starts", last + 1);
    return advise(err, series.seq < last ? "Add the later ones."
                                         : "They hold another history than the portal's.");
}

bool inspection_start(struct inspection *inspection, const struct strlist *archives,
                      struct error *err)
{
    const json_t *anchor = inspection->anchor;
    if (archives->count && !follow_archives(inspection, archives, err))
        return false;
    if (!anchor)
        return true;

    const int64_t last = json_number(anchor, "seq");
    if (checkpoint_check(anchor, &inspection->signers) != SIGNATURE_GOOD ||
        !text_equal(json_text(anchor, "filter"), ARCHIVE_FILTER))
        walk_note(&inspection->walk, FAULT_FORGED, 1, last,
                  "went missing: the portal signed for no such archive");
    if (last > inspection->walk.seq)
        stand_at(inspection, last, json_text(anchor, "hash"));
    return true;
}

static void note_upkeep(struct inspection *inspection, json_t *event)
{
    const char *type = json_text(event, "type");
    if (text_equal(type, event_kind(EVENT_PORTAL_RESTORED)->name))
        json_keep(&inspection->restoring, event);
    if (text_equal(type, event_kind(EVENT_AUDIT_ARCHIVED)->name))
        json_keep(&inspection->archiving, event);
}

/* Lists show an event's stored bytes, but filter on columns and indexes that no hash covers. */
static void check_filing(struct walk *walk, const json_t *link, const json_t *event)
{
    AUTO_FREE char *shown = event ? json_encode(event) : NULL;
    const char *wrong =
        !text_equal(shown, json_text(link, "body")) ? "is not stored as the portal writes events"
        : json_time(event, "time") != json_number(link, "time")
            ? "is filed under another time than its own, which misleads filters"
        : !text_equal(json_text(event, "type"), json_text(link, "type"))
            ? "is filed under another type than its own, which misleads filters"
        : !json_flag(link, "indexed") ? "is hidden from searches: an index has lost it"
                                      : NULL;
    if (wrong)
        walk_note(walk, FAULT_MISFILED, walk->seq, walk->seq, "%s", wrong);
}

static void check_kept(struct inspection *inspection, const json_t *checkpoint)
{
    struct walk *walk = &inspection->walk;
    const enum signature signature = checkpoint_check(checkpoint, &inspection->signers);
    if (signature == SIGNATURE_UNKNOWN) {
        inspection->unknown_count++;
    } else if (signature == SIGNATURE_BAD || json_number(checkpoint, "seq") != walk->seq) {
        walk_note(walk, FAULT_FORGED, walk->seq, walk->seq,
                  "has a checkpoint that the portal did not sign for it");
    } else {
        if (inspection->signed_count++ == 0)
            inspection->signed_since = json_time(checkpoint, "time");
        walk_compare(walk, &inspection->portal, json_text(checkpoint, "hash"), BY_PORTAL,
                     checkpoint);
    }
}

static void take_link(struct inspection *inspection, const json_t *link)
{
    struct walk *walk = &inspection->walk;
    AUTO_JSON json_t *event = json_loads(json_text(link, "body"), 0, NULL);
    if (!walk_step(walk, json_number(link, "seq"), json_text(link, "body"), event,
                   json_text(link, "hash")))
        return;
    consult_memory(inspection);
    if (json_is_object(json_object_get(link, "checkpoint")))
        check_kept(inspection, json_object_get(link, "checkpoint"));
    if (!inspection->client.differs && !inspection->portal.differs)
        check_filing(walk, link, event);
    note_upkeep(inspection, event);
    expected_apply(inspection->expected, event);
}

bool inspection_take(struct inspection *inspection, const json_t *links)
{
    const int64_t end = json_number(inspection->after.checkpoint, "seq");
    const int64_t began = inspection->walk.seq;
    for (size_t i = 0; i < json_array_size(links); i++) {
        if (json_number(json_array_get(links, i), "seq") > end)
            return false;
        take_link(inspection, json_array_get(links, i));
    }
    return inspection->walk.seq > began && inspection->walk.seq < end;
}

void inspection_end(struct inspection *inspection)
{
    struct walk *walk = &inspection->walk;
    const json_t *now = inspection->after.checkpoint;
    if (walk->seq == 0)
        walk_note(walk, FAULT_REMOVED, 1, 1, "was removed, and so was every other");

    walk_expect_end(walk, BY_CLIENT, inspection->before.checkpoint);
    if (checkpoint_check(inspection->last_kept, &inspection->signers) == SIGNATURE_GOOD)
        walk_expect_end(walk, BY_PORTAL, inspection->last_kept);
    if (walk->fault_count == 0)
        walk_expect_end(walk, BY_PORTAL, now);
    if (walk->fault_count == 0)
        walk_compare(walk, &inspection->portal, json_text(now, "hash"), BY_PORTAL, now);
}

void inspection_free(struct inspection *inspection)
{
    walk_free(&inspection->walk);
    free(inspection->authorities);
    signers_free(&inspection->signers);
    json_decref(inspection->last_kept);
    json_decref(inspection->anchor);
    json_decref(inspection->archiving);
    json_decref(inspection->restoring);
    baseline_free(&inspection->before);
    baseline_free(&inspection->after);
}
