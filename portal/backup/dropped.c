#include "portal/backup/dropped.h"

#include "base/text.h"
#include "portal/audit/store.h"
#include "portal/backup/replay.h"
#include "portal/ca/rotation.h"

static bool is_retirement(const json_t *event)
{
    return event_type_named(json_text(event, "type")) == EVENT_AUTHORITY_RETIRED;
}

bool dropped_note(json_t *events, json_t *event)
{
    return (is_retirement(event) ||
            event_type_named(json_text(event, "type")) == EVENT_AUTHORITY_REPLACED) &&
           json_array_append(events, event) == 0;
}

static bool has_fingerprint(const struct authority *authority, const char *fingerprint)
{
    AUTO_FREE char *own = cert_fingerprint(authority->cert);
    return text_equal(own, fingerprint);
}

static bool is_trusted(const struct keys *keys, const char *fingerprint)
{
    return has_fingerprint(&keys->serving, fingerprint) ||
           has_fingerprint(&keys->issuing, fingerprint);
}

/* Most stragglers will have moved after the backup, and their certificates still work. */
static bool retire(struct host *host, const json_t *event, const char *fingerprint,
                   struct error *err)
{
    AUTO_FREE char *reason = replay_reason(event);
    return rotation_retire(&host->portal, host->store, &(struct actor){.name = "portal"},
                           &(struct retirement){fingerprint, INT64_MAX, reason}, err);
}

bool dropped_redo(struct host *host, const json_t *restore, const json_t *events, json_t *made,
                  char **left, struct error *err)
{
    const struct keys *keys = portal_keys(&host->portal);
    const char *earlier = json_text(restore, "dropped");
    *left = is_trusted(keys, earlier) ? xstrdup(earlier) : NULL;
    size_t i = 0;
    json_t *event = NULL;
    json_array_foreach (events, i, event) {
        const char *fingerprint = json_text(json_object_get(event, "detail"),
                                            is_retirement(event) ? "authority" : "previous");
        if (is_retirement(event) && keys_overlap(keys) &&
            has_fingerprint(&keys->serving, fingerprint)) {
            if (!retire(host, event, fingerprint, err))
                return false;
            json_array_append(made, event);
        } else if (is_trusted(keys, fingerprint)) {
            string_set(left, fingerprint);
        }
    }
    return true;
}

bool dropped_check(const struct host *host, const char *fingerprint, struct error *err)
{
    if (!is_trusted(portal_keys(&host->portal), fingerprint))
        return true;
    error_set(err, ERROR_CONFLICT,
              "the portal waits, because the backup brought back an authority that was later "
              "retired or replaced, and may be stolen: %s",
              fingerprint);
    return advise(err, "Restore a later backup. If there is none, run 'sandbox-portal "
                       "replace-authorities' and then 'accept-risk'.");
}
