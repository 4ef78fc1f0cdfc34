#include "agent/portal/spool.h"

#include "agent/settings.h"
#include "base/clock.h"
#include "base/file.h"

#include <sys/stat.h>

enum {
    BATCH_REPORTS = 200
};

void spool_add(struct spool *spool, json_t *report)
{
    if (!report)
        fatal("cannot make a report");
    json_object_set_new(report, "seq", json_integer(++spool->last_seq));
    json_array_append_new(spool->reports, report);
    spool->unsaved = true;
    spool->added(spool->context);
}

void spool_add_session(struct spool *spool, json_t *report)
{
    const char *id = json_text(report, "id");
    const bool ended = json_time(report, "ended") != 0;
    const bool only_counts = !ended && json_object_get(spool->sessions, id);
    const int64_t started = json_time(report, "started");
    if (ended && json_time(report, "ended") < started) /* the clock was set back */
        json_object_set_new(report, "ended", json_from_time(started));
    if (ended)
        json_object_del(spool->sessions, id);
    else
        json_object_set(spool->sessions, id, report);

    /* A later report has the byte counts too, so skip this one if reports are piling up. */
    if (only_counts && json_array_size(spool->reports) >= BATCH_REPORTS) {
        json_decref(report);
        spool->unsaved = true;
    } else {
        spool_add(spool, report);
    }

    /* Save a new session before any of it is relayed, or a crash could leave no record of it. */
    AUTO_ERROR struct error logged_by_sync = {0};
    if (!ended && !only_counts)
        spool_save(spool, &logged_by_sync);
}

void report_add_to(json_t *report, const char *key, int64_t more)
{
    json_object_set_new(report, key, json_integer(json_number(report, key) + more));
}

void spool_set_cuts(struct spool *spool, const char *device, int64_t cuts)
{
    json_object_set_new(spool->cuts, device, json_integer(cuts));
    spool->unsaved = true;
}

/* These sessions ended when the last agent did. The spool's modification time is the last moment at
 * which that agent is known to have run. */
static void close_abandoned(struct spool *spool, const json_t *sessions)
{
    struct stat status;
    const int64_t last_alive =
        stat(spool->path, &status) == 0 ? status.st_mtime * SECOND : clock_now();
    const char *id = NULL;
    json_t *session = NULL;
    json_object_foreach ((json_t *)sessions, id, session) {
        json_object_set(spool->sessions, id, session);
        if (json_time(session, "ended"))
            continue;
        json_object_set_new(session, "ended",
                            json_from_time(GREATER(last_alive, json_time(session, "started"))));
        json_set_text(session, "end_reason", "agent_stopped");
    }
}

/* Call it only after the portal has acknowledged a seq. After a full disk the saved seq can be
 * lower than the portal's, and the portal would skip these reports. */
static void report_abandoned(struct spool *spool)
{
    const char *id = NULL;
    json_t *session = NULL;
    void *next = NULL;
    json_object_foreach_safe (spool->sessions, next, id, session)
        if (json_time(session, "ended"))
            spool_add_session(spool, json_deep_copy(session));
}

bool spool_open(struct spool *spool, const char *agent_folder, struct error *err)
{
    spool->path = path_join(agent_folder, AGENT_SPOOL_FILE);
    spool->reports = json_array();
    spool->sessions = json_object();
    spool->cuts = json_object();
    spool->statement = json_object();
    spool->blocks = json_object();
    spool->usage = json_object();
    spool->calls_seen = json_object();
    spool->epoch = xstrdup("");
    if (!file_exists(spool->path))
        return true;
    json_error_t why;
    AUTO_JSON json_t *saved = json_load_file(spool->path, 0, &why);
    if (json_array_extend(spool->reports, json_object_get(saved, "reports")) != 0 ||
        json_object_update(spool->cuts, json_object_get(saved, "cuts")) != 0) {
        error_set(err, ERROR_FAILED, "cannot read %s: %s", spool->path,
                  saved ? "it is not a spool" : why.text);
        return advise(err, "Move it away to start without the reports and revocations in it.");
    }
    json_object_update(spool->statement, json_object_get(saved, "statement"));
    json_object_update(spool->blocks, json_object_get(saved, "blocks"));
    spool->witnessed = json_number(saved, "witnessed");
    json_object_update(spool->usage, json_object_get(saved, "usage"));
    json_object_update(spool->calls_seen, json_object_get(saved, "calls_seen"));
    spool->last_seq = json_number(saved, "last_seq");
    string_set(&spool->epoch, json_text(saved, "epoch"));
    close_abandoned(spool, json_object_get(saved, "sessions"));
    return true;
}

void spool_close(struct spool *spool)
{
    string_release(&spool->path);
    string_release(&spool->epoch);
    json_release(&spool->reports);
    json_release(&spool->sessions);
    json_release(&spool->cuts);
    json_release(&spool->statement);
    json_release(&spool->blocks);
    json_release(&spool->usage);
    json_release(&spool->calls_seen);
}

bool spool_save(struct spool *spool, struct error *err)
{
    if (!spool->unsaved)
        return true;
    AUTO_JSON json_t *saved = json_pack(
        "{sIsssOsOsOsOsOsOsOsI}", "last_seq", (json_int_t)spool->last_seq, "epoch", spool->epoch,
        "cuts", spool->cuts, "sessions", spool->sessions, "reports", spool->reports, "usage",
        spool->usage, "calls_seen", spool->calls_seen, "statement", spool->statement, "blocks",
        spool->blocks, "witnessed", (json_int_t)spool->witnessed);
    AUTO_FREE char *text = json_encode(saved);
    spool->unsaved = !file_write(spool->path, text, FILE_PRIVATE, err);
    return !spool->unsaved;
}

json_t *spool_batch(const struct spool *spool)
{
    json_t *batch = json_array();
    for (size_t i = 0; i < LESSER(json_array_size(spool->reports), BATCH_REPORTS); i++)
        json_array_append(batch, json_array_get(spool->reports, i));
    return batch;
}

/* An acknowledgement is not worth a disk write, since the portal skips duplicates. */
void spool_acknowledge(struct spool *spool, int64_t acked)
{
    while (json_array_size(spool->reports) > 0 &&
           json_number(json_array_get(spool->reports, 0), "seq") <= acked)
        json_array_remove(spool->reports, 0);

    /* If the file was lost or restored, catch up, or the portal would skip the next reports. */
    spool->last_seq = GREATER(spool->last_seq, acked);
    report_abandoned(spool);
}
