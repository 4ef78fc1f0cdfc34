#include "api/audit/series.h"

#include "api/model/event.h"
#include "base/text.h"

#include <inttypes.h>

struct following {
    struct series *series;
    bool joined; /* from then on the file's own chain vouches for each event */
    struct error fault;
};

static bool join(struct following *following, const json_t *event, const char *hash)
{
    const struct series *series = following->series;
    const int64_t seq = json_number(event, "seq");
    if (series->adrift)
        return true;
    if (seq > series->seq + 1) {
        error_set(&following->fault, ERROR_FAILED,
                  "it starts at event %" PRId64 ", but event %" PRId64 " is due", seq,
                  series->seq + 1);
        return advise(&following->fault, "Give the files oldest first, and leave none out.");
    }
    AUTO_FREE char *bytes = json_encode(event);
    if (text_equal(hash, seq == series->seq ? series->hash : event_hash(series->hash, bytes).text))
        return true;
    error_set(&following->fault, ERROR_FAILED,
              "it holds another history: it does not follow from event %" PRId64, series->seq);
    return advise(&following->fault,
                  "Check that it is this portal's, and not from the other side of a restore.");
}

static void see(void *context, json_t *event, const char *hash)
{
    struct following *following = context;
    struct series *series = following->series;
    const int64_t seq = json_number(event, "seq");
    if (seq < series->seq || following->fault.code != ERROR_NONE ||
        (series->last && seq > series->last))
        return;
    following->joined = following->joined || join(following, event, hash);
    if (!following->joined || seq == series->seq)
        return;
    series->adrift = false;
    series->seq = seq;
    string_set(&series->hash, hash);
    series->onlooker.see(series->onlooker.context, event, hash);
}

bool series_follow(struct series *series, const char *path, const char *authorities,
                   struct error *err)
{
    AUTO_WALK struct walk walk = {0};
    struct following following = {.series = series};
    AUTO_JSON json_t *checkpoint =
        exported_check(&walk, path, authorities, (struct onlooker){see, &following}, err);
    AUTO_ERROR struct error fault = following.fault;
    series->signer_unknown = walk.signer_unknown;
    if (!checkpoint)
        return false;
    if (walk.fault_count) {
        error_set(err, ERROR_FAILED, "%s was altered: %s", path, walk_first_fault(&walk));
        return advise(err, "Do not rely on this file. Use another copy.");
    }
    if (fault.code == ERROR_NONE)
        return true;
    error_copy(err, &fault);
    error_prefix(err, "%s", path);
    return false;
}

void series_free(struct series *series)
{
    string_release(&series->hash);
}
