/* The two ways to end a restored portal's wait. */
#include "api/audit/exported.h"
#include "base/clock.h"
#include "base/text.h"
#include "portal/audit/store.h"
#include "portal/backup/commands.h"
#include "portal/backup/replay.h"
#include "portal/backup/restore_store.h"
#include "portal/ca/rotation.h"
#include "portal/host.h"
#include "portal/query/list.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A backup holds the authorities of its day. Those that the lost portal dropped afterwards may have
 * been stolen, so the restored one must drop them too before it lets anyone in. */

static bool is_retirement(const json_t *event)
{
    return event_type_named(json_text(event, "type")) == EVENT_AUTHORITY_RETIRED;
}

/* Adds the event to the list if it retired or replaced an authority. */
static bool dropped_note(json_t *events, json_t *event)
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

/* Runs in the host's transaction. Repeats a retirement if the backup has the successor, and adds it
 * to `made`. Sets *left, which the caller frees, to the fingerprint of a dropped authority that the
 * portal still trusts, or to NULL. One from the events comes before the one that `restore` names.
 */
static bool dropped_redo(struct host *host, const json_t *restore, const json_t *events,
                         json_t *made, char **left, struct error *err)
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

/* Fails, and names the next step, while the portal trusts that authority. */
static bool dropped_check(const struct host *host, const char *fingerprint, struct error *err)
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

#define RISK                                                                                       \
    "Any laptop, VM or member of staff that was revoked, held, suspended or offboarded after %s "  \
    "gets in again, until that is done anew. If the authorities were retired or replaced since, "  \
    "whoever has the old keys gets in too, until 'sandbox-portal replace-authorities'."

const struct option_spec host_unsigned = {
    "unsigned", .value = "FILE", .help = "also events that nobody signed, as from 'audit tail'"};
const struct option_spec host_reason = {"reason", .value = "TEXT",
                                        .help = "why the risk is accepted, for the audit log"};

struct reading {
    struct series series;
    json_t *latest;
    json_t *passed_over; /* by type, how many */
    json_t *drops;       /* the events that retired or replaced authorities */
    int64_t time;        /* of the last event */
    bool is_waiting;     /* the portal that wrote it was itself waiting after a restore */
    bool is_signed;
};

static void reading_free(struct reading *reading)
{
    series_free(&reading->series);
    json_decref(reading->latest);
    json_decref(reading->passed_over);
    json_decref(reading->drops);
}

static void see(void *context, json_t *event, UNUSED const char *hash)
{
    struct reading *reading = context;
    const char *name = json_text(event, "type");
    const enum event_type type = event_type_named(name);
    if (type == EVENT_PORTAL_RESTORED || type == EVENT_RESTORE_ACCEPTED ||
        (type == EVENT_RESTORE_REPLAYED && json_flag(json_object_get(event, "detail"), "signed")))
        reading->is_waiting = type == EVENT_PORTAL_RESTORED;
    reading->time = json_time(event, "time");
    if (!replay_note(reading->latest, event) && !dropped_note(reading->drops, event))
        json_object_set_new(reading->passed_over, name,
                            json_integer(json_number(reading->passed_over, name) + 1));
}

/* A restored portal's own log also continues the backup's, but holds none of the lost events. */
static bool check_source(struct host *host, const struct reading *reading, struct error *err)
{
    AUTO_FREE char *filter = xasprintf("seq:%" PRId64, reading->series.seq);
    AUTO_JSON json_t *own = store_first_rows(
        host->store, (struct selection){.resource = &events_resource}, filter, NULL, 1, err);
    if (!own)
        return false;
    if (!reading->is_waiting &&
        !text_equal(json_text(json_array_get(own, 0), "hash"), reading->series.hash))
        return true;
    error_set(err, ERROR_FAILED, "these events are a restored portal's own");
    return advise(err, "Give an export from the portal that was backed up. Nothing was changed.");
}

static bool explain_unknown_signer(struct error *err)
{
    return advise(err,
                  "If it is this portal's, the authorities were changed after the backup, which "
                  "has brought back old ones that may be stolen.\n"
                  "Restore a later backup. If there is none, give this file with --unsigned, "
                  "and then run 'sandbox-portal replace-authorities'.");
}

static bool read_files(struct host *host, const struct arguments *arguments,
                       struct reading *reading, struct error *err)
{
    const int64_t known = reading->series.seq;
    const char *tail = arguments_value(arguments, &host_unsigned);
    for (size_t i = 1; i < arguments->words.count; i++)
        if (!series_follow(&reading->series, arguments->words.items[i], host_signers(host), err))
            return reading->series.signer_unknown && explain_unknown_signer(err);
    reading->is_signed = reading->series.seq > known && !reading->is_waiting;
    if (tail && !series_follow(&reading->series, tail, NULL, err))
        return false;
    if (reading->series.seq > known)
        return check_source(host, reading, err);
    error_set(err, ERROR_FAILED, "there is no event after %" PRId64 ", which the portal knows",
              known);
    return advise(err, "Give a newer export. Nothing was changed.");
}

static json_t *open_restored(struct host *host, const struct arguments *arguments,
                             struct error *err)
{
    const char *folder = arguments_require(arguments, &host_dir, err);
    json_t *restore = folder && host_open(host, folder, err) && host_open_store(host, err)
                          ? store_last_restore(host->store, err)
                          : NULL;
    if (!json_is_null(restore))
        return restore;
    error_set(err, ERROR_CONFLICT, "the portal in %s was not restored from a backup", folder);
    error_set_next(err, "Check --dir.");
    return NULL;
}

/* Reading the files may take minutes, so it is done outside the transaction. */
static bool begin_unless_changed(struct host *host, const json_t *restore, struct error *err)
{
    AUTO_JSON json_t *now =
        store_begin(host->store, err) ? store_last_restore(host->store, err) : NULL;
    if (!now || json_equal(now, restore))
        return now != NULL;
    error_set(err, ERROR_CONFLICT, "another replay or accept-risk has just run");
    return advise(err, "Run this one again.");
}

static void describe_replay(const struct reading *reading, int64_t first, const json_t *made)
{
    host_say("Read events %" PRId64 " to %" PRId64 ", and made %zu change%s again%s", first,
             reading->series.seq, json_array_size(made),
             text_plural((int64_t)json_array_size(made)), json_array_size(made) ? ":" : ".");
    size_t i = 0;
    json_t *value = NULL;
    json_array_foreach (made, i, value) {
        AUTO_FREE char *target = text_safe(json_text(value, "target"));
        printf("  %s  %-18s  %s\n", clock_rfc3339(json_time(value, "time")).text,
               json_text(value, "type"), target);
    }
    AUTO_BUF struct buf counts = {0};
    const char *type = NULL;
    json_object_foreach (reading->passed_over, type, value)
        buf_printf(&counts, "%s%s (%" JSON_INTEGER_FORMAT ")", counts.length ? ", " : "", type,
                   json_integer_value(value));
    if (counts.length) {
        puts("");
        host_say("Not made again, and on record only in these files: %s.", buf_text(&counts));
    }
    puts("");
    host_say("The last event is from %s (%s). Whatever was revoked after that must be revoked "
             "again.",
             clock_rfc3339(reading->time).text, clock_relative(reading->time, clock_now()).text);
}

bool run_replay(const struct arguments *arguments, struct error *err)
{
    if (arguments->words.count < 2 && !arguments_value(arguments, &host_unsigned))
        return fail(err, ERROR_USAGE, "no audit export was named");
    AUTO_HOST struct host host = {0};
    AUTO_JSON json_t *restore = open_restored(&host, arguments, err);
    AUTO(reading_free)
    struct reading reading = {{json_number(restore, "seq"), xstrdup(json_text(restore, "hash")),
                               .observer = {see, &reading}},
                              json_object(),
                              .passed_over = json_object(),
                              .drops = json_array()};
    AUTO_FREE char *dropped = NULL;
    AUTO_JSON json_t *made = json_array();
    if (!restore || !read_files(&host, arguments, &reading, err) ||
        !begin_unless_changed(&host, restore, err) ||
        !store_replay(host.store, reading.latest, 0, made, err) ||
        !dropped_redo(&host, restore, reading.drops, made, &dropped, err))
        return false;
    const struct replayed replayed = {reading.series.seq,
                                      reading.series.hash,
                                      reading.time,
                                      (int64_t)json_array_size(made),
                                      reading.is_signed && !dropped,
                                      dropped};
    AUTO_JSON json_t *admins =
        store_first_rows(host.store, (struct selection){.resource = &admins_resource},
                         "status:active roles:admin", NULL, 1, err);
    if (!admins || !store_note_replay(host.store, &host.actor, &replayed, err) ||
        !store_commit(host.store, err) || !rotation_follow(&host.portal, host.store, err))
        return false;

    describe_replay(&reading, json_number(restore, "seq") + 1, made);
    if (dropped) {
        fflush(stdout);
        return dropped_check(&host, dropped, err);
    }
    if (json_flag(restore, "waiting"))
        host_say(reading.is_signed ? "The portal grants certificates and leases again."
                                   : "No signed event was new, so the portal still waits. "
                                     "'sandbox-portal accept-risk' ends that.");
    if (json_array_size(admins) == 0)
        host_say("No admin is left: make one with 'sandbox-portal recover-admin'.");
    return true;
}

bool run_accept_risk(const struct arguments *arguments, struct error *err)
{
    AUTO_HOST struct host host = {0};
    AUTO_JSON json_t *restore = open_restored(&host, arguments, err);
    const char *reason = arguments_value(arguments, &host_reason);
    const struct time_text since = clock_rfc3339(json_time(restore, "known_until"));
    if (!restore)
        return false;
    if (!json_flag(restore, "waiting")) {
        host_say("The portal is not waiting. Nothing was changed.");
        return true;
    }
    if (!dropped_check(&host, json_text(restore, "dropped"), err))
        return false;
    if (!reason || !reason[strspn(reason, " \t")]) {
        error_set(err, ERROR_USAGE, "the risk has not been accepted");
        return advise(err,
                      RISK "\nStaff can revoke and hold while the portal waits: have them do so "
                           "first.\nThen accept what is left with --reason TEXT, which is audited.",
                      since.text);
    }
    if (!begin_unless_changed(&host, restore, err) ||
        !store_accept_restore(host.store, &host.actor, reason, err) ||
        !store_commit(host.store, err))
        return false;
    host_say("The portal grants certificates and leases again. " RISK, since.text);
    return true;
}
