/* Moving old audit events to a file. The file is a signed export, and nothing leaves the store
 * until it is on the disk and has been verified from there. */
#include "portal/audit/evidence_store.h"

#include "api/audit/exported.h"
#include "base/clock.h"
#include "base/text.h"
#include "portal/audit/store.h"
#include "portal/backup/commands.h"
#include "portal/backup/temporary_file.h"
#include "portal/db/reserve.h"
#include "portal/host.h"

#include <inttypes.h>
#include <poll.h>
#include <string.h>

/* The portal's writer waits for the lock by sleeping, and must find it free when it wakes. */
#define LEAST_PAUSE (SECOND / 50)

enum {
    EVENTS_PER_READ = 5000,
    EVENTS_PER_COMMIT = 500,
};

const struct option_spec host_before = {"before", .value = "TIME",
                                        .help = "a date, an RFC 3339 time, or an age like 365d"};

struct writing {
    FILE *file;
    const json_t *checkpoint;
};

static bool read_before(const struct arguments *arguments, int64_t *before, struct error *err)
{
    const char *text = arguments_require(arguments, &host_before, err);
    struct period period = {0};
    int64_t age = 0;
    if (!text)
        return false;
    if (clock_parse_span(text, &age)) {
        period.start = clock_now() - age;
    } else if (!clock_parse_period(text, clock_now(), &period) || period.start > clock_now()) {
        error_set(err, ERROR_USAGE, "--before cannot be \"%s\"", text);
        return advise(err, "Give a past time, like 2026-01-01, 2026-01-01T00:00:00Z or 365d.");
    }
    *before = period.start;
    return true;
}

/* The stored bytes go out as they are, with members added before their closing brace. */
static void write_event(void *context, int64_t seq, const char *body, const char *hash)
{
    const struct writing *writing = context;
    fprintf(writing->file, "%.*s,\"hash\":\"%s\"", (int)strlen(body) - 1, body, hash);
    if (seq == json_number(writing->checkpoint, "first")) {
        AUTO_FREE char *checkpoint = json_encode(writing->checkpoint);
        fprintf(writing->file, ",\"" EXPORT_CHECKPOINT "\":%s", checkpoint);
    }
    fputs("}\n", writing->file);
}

/* A piece at a time, since a long read or one large sync would hold up the portal. */
static bool write_events(struct host *host, struct temporary_file *temporary,
                         const json_t *checkpoint, struct error *err)
{
    struct writing writing = {temporary->file, checkpoint};
    const int64_t last = json_number(checkpoint, "seq");
    for (int64_t after = json_number(checkpoint, "first") - 1; after < last;
         after += EVENTS_PER_READ)
        if (!store_each_event(host->store, after, LESSER(last - after, EVENTS_PER_READ),
                              write_event, &writing, err) ||
            !temporary_file_sync(temporary, err))
            return false;
    return true;
}

static bool verify(const struct host *host, const struct temporary_file *temporary,
                   struct error *err)
{
    AUTO_WALK struct walk walk = {0};
    AUTO_JSON json_t *checkpoint = exported_check(&walk, temporary->temporary_path,
                                                  host_signers(host), (struct observer){0}, err);
    if (checkpoint && walk.fault_count == 0)
        return true;
    error_set(err, ERROR_FAILED, "the archive does not verify: %s",
              checkpoint ? walk_first_fault(&walk) : "its first event is missing or unreadable");
    return advise(err, "Run 'sandbox-admin audit verify'. Nothing was archived.");
}

static bool record(struct host *host, const char *path, const json_t *checkpoint, struct error *err)
{
    json_t *detail = json_pack("{sIsIss}", "first", (json_int_t)json_number(checkpoint, "first"),
                               "last", (json_int_t)json_number(checkpoint, "seq"), "hash",
                               json_text(checkpoint, "hash"));
    return store_record(host->store, &host->actor,
                        (struct event_draft){EVENT_AUDIT_ARCHIVED, path, .detail = detail}, err);
}

/* Deleting writes to the log, and would spend the room that is kept there for revoking. */
static bool check_room(const struct host *host, struct error *err)
{
    if (!store_is_full(host->store))
        return true;
    error_set(err, ERROR_DISK_FULL, "the portal's disk is full");
    return advise(err,
                  "Free some space first. Archiving needs room, and does not shrink portal.db.");
}

/* Each commit moves the anchor, so the log verifies wherever this is interrupted. */
static bool drop_events(struct host *host, const char *path, const json_t *checkpoint,
                        struct error *err)
{
    const int64_t first = json_number(checkpoint, "first");
    const int64_t last = json_number(checkpoint, "seq");
    for (int64_t next = first; next <= last; next += EVENTS_PER_COMMIT) {
        const int64_t began = clock_steady();
        if (!store_begin(host->store, err) || !check_room(host, err) ||
            (next == first && !record(host, path, checkpoint, err)) ||
            !store_drop_archived(host->store, host_authority(host), next,
                                 LESSER(next + EVENTS_PER_COMMIT - 1, last), err) ||
            !store_commit(host->store, err)) {
            error_prefix(err, "%s is whole, but events from %" PRId64 " on are still in the store",
                         path, next);
            return advise(err, "%s\nKeep that file, and archive the rest to another.",
                          err->next ? err->next : "");
        }
        poll(NULL, 0, (int)LESSER(GREATER(clock_steady() - began, LEAST_PAUSE), SECOND));
    }
    return true;
}

bool run_archive(const struct arguments *arguments, struct error *err)
{
    const char *folder = arguments_require(arguments, &host_dir, err);
    const char *path = folder ? arguments_require(arguments, &host_file, err) : NULL;
    int64_t before = 0;
    AUTO_HOST struct host host = {0};
    AUTO_TEMPORARY_FILE struct temporary_file temporary = {0};
    if (!path || !read_before(arguments, &before, err) || !host_open(&host, folder, err) ||
        !host_open_store(&host, err) || !check_room(&host, err) ||
        !temporary_file_open(&temporary, path, folder, err))
        return false;
    AUTO_JSON json_t *checkpoint =
        store_sign_archive(host.store, host_authority(&host), before, err);
    if (json_is_null(checkpoint)) {
        host_say("No event from before %s is left to archive. No file was written.",
                 clock_rfc3339(before).text);
        return true;
    }
    if (!checkpoint || !write_events(&host, &temporary, checkpoint, err) ||
        !verify(&host, &temporary, err) || !temporary_file_publish(&temporary, err) ||
        !drop_events(&host, path, checkpoint, err))
        return false;
    host_say("Moved events %" PRId64 " to %" PRId64 " to %s. It is their only copy: keep it safe.",
             json_number(checkpoint, "first"), json_number(checkpoint, "seq"), path);
    return true;
}
