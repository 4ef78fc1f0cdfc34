/* Verifying the portal's audit log, and an export of it. */
#include "api/audit/exported.h"
#include "api/audit/inspection.h"
#include "api/model/archive.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "tui/audit/audit.h"
#include "tui/audit/compare.h"
#include "tui/settings.h"

#include <inttypes.h>
#include <stdlib.h>

static const struct option_spec option_checkpoint = {
    "checkpoint", .value = "FILE", .help = "where to remember the log, in place of the usual file"};
static const struct option_spec option_forget = {
    "forget", .help = "set aside what is remembered, as after a restore"};

static const struct option_spec option_thorough = {
    "thorough", .help = "try the search index on every event, not just the latest"};

enum {
    USUALLY_SEARCHED = 10000
};

struct verifying {
    struct comparing comparing; /* first, as compare.h requires */
    int64_t words_after;        /* the search index is tried on the events after this */
    struct inspection inspection;
    char *path;
    char *set_aside;
    bool has_asked; /* for links */
};

static void verifying_free(void *state)
{
    struct verifying *verifying = state;
    inspection_free(&verifying->inspection);
    comparing_free(&verifying->comparing);
    free(verifying->path);
    free(verifying->set_aside);
    free(verifying);
}

static void list_faults(struct sheet *sheet, const json_t *faults, int64_t count)
{
    const int64_t unlisted = count - (int64_t)json_array_size(faults);
    for (size_t i = 0; i < json_array_size(faults); i++)
        sheet_text(sheet, TONE_BAD, "  %s", json_text(json_array_get(faults, i), "text"));
    if (unlisted)
        sheet_text(sheet, TONE_BAD, "  and %" PRId64 " more", unlisted);
}

/* Adds the verdict on a chain of events, and returns it as JSON, which the caller owns. */
static json_t *describe_chain(struct sheet *sheet, const struct walk *walk, json_t *checkpoint,
                              const char *subject)
{
    AUTO_FREE char *count = text_count(walk->events);
    if (walk->fault_count == 0)
        sheet_text(sheet, TONE_GOOD, "The %s is intact: %s event%s.", subject, count,
                   text_plural(walk->events));
    else
        sheet_text(sheet, TONE_BAD, "The %s was ALTERED.", subject);
    list_faults(sheet, walk->faults, walk->fault_count);
    return json_pack("{sbsIsIsosO}", "intact", walk->fault_count == 0, "events",
                     (json_int_t)walk->events, "fault_count", (json_int_t)walk->fault_count,
                     "faults", walk->faults ? json_incref(walk->faults) : json_array(),
                     "checkpoint", checkpoint);
}

/* Shows the verdict above the facts. */
static void show(struct invocation *invocation, struct sheet *verdict, const struct sheet *facts,
                 json_t *value)
{
    sheet_gap(verdict);
    sheet_append(verdict, facts);
    invocation->reporter->result(invocation, &(struct outcome){.value = value, .sheet = verdict});
}

/* Ends the command, which fails if the chain has any fault. */
static void check_chain(struct invocation *invocation, const struct walk *walk, const char *subject,
                        const char *next)
{
    AUTO_ERROR struct error err = {0};
    error_set(&err, ERROR_FAILED, "the %s was altered: %s", subject, walk_first_fault(walk));
    error_set_next(&err, "%s", next);
    invocation_finish(invocation, walk->fault_count ? &err : NULL);
}

static void conclude(struct invocation *invocation, const struct walk *walk, json_t *checkpoint,
                     const struct sheet *facts, const char *subject, const char *next)
{
    AUTO_SHEET struct sheet verdict = {0};
    AUTO_JSON json_t *value = describe_chain(&verdict, walk, checkpoint, subject);
    show(invocation, &verdict, facts, value);
    check_chain(invocation, walk, subject, next);
}

/* If so, none of the events that were read can be compared with the saved baseline. */
static bool memory_is_archived(const struct inspection *inspection)
{
    const int64_t seq = json_number(inspection->before.checkpoint, "seq");
    return seq && seq < (inspection->archives_from ? inspection->archives_from
                                                   : json_number(inspection->anchor, "seq"));
}

static void describe_upkeep(struct sheet *facts, const struct inspection *inspection)
{
    const int64_t last = json_number(inspection->anchor, "seq");
    const int64_t unread = inspection->archives_from ? inspection->archives_from - 1 : last;
    if (inspection->archiving && last)
        sheet_fact(facts, "Archived", TONE_PLAIN, "events 1 to %" PRId64 ", last by %s at %s", last,
                   json_text(inspection->archiving, "actor"),
                   clock_rfc3339(json_time(inspection->archiving, "time")).text);
    if (inspection->archives_from)
        sheet_fact(facts, "", TONE_GOOD,
                   "from event %" PRId64 ", the archives join up with the log",
                   inspection->archives_from);
    if (unread)
        sheet_fact(facts, "", TONE_WARN,
                   "1 to %" PRId64 " not read: name their archives to check them", unread);

    if (inspection->restoring)
        sheet_fact(facts, "Restored", TONE_WARN, "%s, from a backup that ended at event %" PRId64,
                   clock_rfc3339(json_time(inspection->restoring, "time")).text,
                   json_number(json_object_get(inspection->restoring, "detail"), "backup_seq"));
}

static void describe_basis(struct sheet *facts, const struct verifying *verifying)
{
    const struct inspection *inspection = &verifying->inspection;
    const json_t *before = inspection->before.checkpoint;
    describe_upkeep(facts, inspection);
    if (inspection->signed_count)
        sheet_fact(facts, "Signed", TONE_PLAIN, "%" PRId64 " checkpoint%s, since %s",
                   inspection->signed_count, text_plural(inspection->signed_count),
                   clock_rfc3339(inspection->signed_since).text);
    else
        sheet_fact(facts, "Signed", TONE_WARN, "only just now: no earlier checkpoint was found");
    if (inspection->unknown_count)
        sheet_fact(facts, "", TONE_WARN, "%" PRId64 " by an unknown authority, not checked",
                   inspection->unknown_count);
    if (before)
        sheet_fact(facts, "Last verified", TONE_PLAIN, "%s, up to event %" PRId64,
                   clock_rfc3339(json_time(before, "time")).text, json_number(before, "seq"));
    else
        sheet_fact(facts, "Last verified", TONE_WARN, "never: an earlier rewrite may go unseen");
    if (memory_is_archived(inspection))
        sheet_fact(facts, "", TONE_WARN, "that is archived now, so a rewrite may go unseen");
    if (verifying->words_after)
        sheet_fact(facts, "Search index", TONE_PLAIN,
                   "tried after event %" PRId64 "; --thorough tries it on all",
                   verifying->words_after);
    sheet_fact(facts, "Remembered in", TONE_PLAIN, "%s",
               before || !inspection->walk.fault_count ? verifying->path : "");
    sheet_fact(facts, "Set aside as", TONE_PLAIN, "%s",
               verifying->set_aside ? verifying->set_aside : "");
}

/* Only an intact log is remembered, so a fault is found again on every run. */
static bool remember(const struct invocation *invocation, struct error *err)
{
    struct verifying *verifying = invocation->state;
    if (verifying->inspection.walk.fault_count)
        return true;
    if ((invocation_option(invocation, &option_forget) ||
         memory_is_archived(&verifying->inspection)) &&
        file_is_ordinary(verifying->path) &&
        !(verifying->set_aside = baseline_set_aside(verifying->path, err)))
        return false;
    return baseline_save(&verifying->inspection.after, verifying->path, err);
}

/* The store is compared only with an intact log, so the faults are all in the log or all in the
 * store. */
static void show_log_and_store(struct invocation *invocation)
{
    const struct verifying *verifying = invocation->state;
    const struct inspection *inspection = &verifying->inspection;
    const struct comparison *comparison = &verifying->comparing.comparison;
    AUTO_SHEET struct sheet verdict = {0};
    AUTO_SHEET struct sheet facts = {0};
    AUTO_JSON json_t *value =
        describe_chain(&verdict, &inspection->walk, inspection->after.checkpoint, "audit log");
    json_object_set_new(value, "store",
                        comparing_describe(&verifying->comparing, &verdict, &facts));
    if (comparison->fault_count) {
        list_faults(&verdict, comparison->faults, comparison->fault_count);
        json_object_set_new(value, "intact", json_false());
        json_object_set_new(value, "fault_count", json_integer(comparison->fault_count));
        json_object_set(value, "faults", comparison->faults);
    }
    describe_basis(&facts, verifying);
    show(invocation, &verdict, &facts, value);
}

static void finish(struct invocation *invocation)
{
    const struct verifying *verifying = invocation->state;
    const json_t *difference = json_array_get(verifying->comparing.comparison.faults, 0);
    AUTO_ERROR struct error err = {0};
    if (!remember(invocation, &err) && !difference) {
        error_prefix(&err, "the audit log is intact, but that cannot be remembered");
        invocation_finish(invocation, &err);
        return;
    }
    show_log_and_store(invocation);
    if (!difference) {
        check_chain(invocation, &verifying->inspection.walk, "audit log",
                    "Keep a copy of portal.db, and find out who could write it.\n"
                    "If it was restored from a backup, run this once with --forget.");
        return;
    }
    error_set(&err, ERROR_FAILED, "the store was altered: %s", json_text(difference, "text"));
    error_set_next(&err, "Keep a copy of portal.db, and find out who could write it.\n"
                         "Then revoke, hold or suspend again whatever was let back in.");
    invocation_finish(invocation, &err);
}

static void on_links(struct invocation *invocation, json_t *reply);

static void ask_for_links(struct invocation *invocation)
{
    struct verifying *verifying = invocation->state;
    AUTO_BUF struct buf path = {0};
    buf_printf(&path, "/v1/audit/chain?words_after=%" PRId64, verifying->words_after);
    if (verifying->has_asked)
        buf_printf(&path, "&after=%" PRId64, verifying->inspection.walk.seq);
    verifying->has_asked = true;
    invocation_send(invocation, (struct api_request){.path = buf_text(&path)}, on_links);
}

static void on_links(struct invocation *invocation, json_t *reply)
{
    struct inspection *inspection = &((struct verifying *)invocation->state)->inspection;
    if (stop_if_archived(invocation, reply, inspection->walk.seq))
        return;
    if (!inspection_take(inspection, json_object_get(reply, "links"))) {
        inspection_end(inspection);
        comparing_start(invocation, inspection, finish);
        return;
    }
    invocation_report_count(invocation, "checked", inspection->walk.seq,
                            json_number(inspection->after.checkpoint, "seq"));
    ask_for_links(invocation);
}

static bool begin(struct invocation *invocation, const json_t *reply, struct error *err)
{
    struct verifying *verifying =
        invocation_new_state(invocation, sizeof *verifying, verifying_free);
    struct inspection *inspection = &verifying->inspection;
    inspection->expected = &verifying->comparing.comparison.expected;
    if (!inspection_begin(inspection, api_authorities(invocation->api), reply, err))
        return false;
    if (!invocation_option(invocation, &option_thorough))
        verifying->words_after =
            GREATER(json_number(inspection->after.checkpoint, "seq") - USUALLY_SEARCHED, 0);
    const char *given = invocation_option(invocation, &option_checkpoint);
    verifying->path =
        given ? xstrdup(given)
              : baseline_usual_path(inspection->after.checkpoint, json_text(reply, "retired"), err);
    return verifying->path &&
           (invocation_option(invocation, &option_forget) ||
            baseline_load(&inspection->before, verifying->path, &inspection->signers, err)) &&
           inspection_start(inspection, &invocation->arguments.words, err);
}

static void on_checkpoint(struct invocation *invocation, json_t *reply)
{
    AUTO_ERROR struct error err = {0};
    if (begin(invocation, reply, &err))
        ask_for_links(invocation);
    else
        invocation_finish(invocation, &err);
}

static void run_audit_verify(struct invocation *invocation)
{
    if (invocation->arguments.words.count && invocation->reporter->owns_terminal) {
        AUTO_ERROR struct error err = {0};
        error_set(&err, ERROR_USAGE, "reading archives would hold up the console");
        error_set_next(&err, "Run this on the command line.");
        invocation_finish(invocation, &err);
        return;
    }
    invocation_send(invocation, (struct api_request){.path = "/v1/audit/checkpoint"},
                    on_checkpoint);
}

static void run_audit_check(struct invocation *invocation)
{
    AUTO_ERROR struct error err = {0};
    AUTO_IDENTITY struct identity identity = {0};
    AUTO_WALK struct walk walk = {0};
    const char *ca = invocation_option(invocation, &option_ca);
    const bool trusting = ca ? identity_read_authorities(&identity, ca, &err)
                             : settings_load_identity(&invocation->arguments, &identity, &err);
    if (!trusting && err.code == ERROR_USAGE)
        error_set_next(&err, "To check a file, --ca FILE is enough: the portal's authority.");
    AUTO_JSON json_t *checkpoint =
        trusting ? exported_check(&walk, invocation_operand(invocation), identity.authorities,
                                  (struct observer){0}, &err)
                 : NULL;
    if (!checkpoint) {
        invocation_finish(invocation, &err);
        return;
    }
    AUTO_SHEET struct sheet facts = {0};
    sheet_fact(&facts, "Signed", TONE_PLAIN, "%s, for events %" PRId64 " to %" PRId64,
               clock_rfc3339(json_time(checkpoint, "time")).text, json_number(checkpoint, "first"),
               json_number(checkpoint, "seq"));
    const char *filter = json_text(checkpoint, "filter");
    if (text_equal(filter, ARCHIVE_FILTER)) {
        conclude(invocation, &walk, checkpoint, &facts, "archive",
                 "Use another copy of it, and find out who could write this one.");
        return;
    }
    sheet_fact(&facts, "Covers", TONE_PLAIN, "%s",
               *filter ? filter
               : json_number(checkpoint, "first") > 1
                   ? "the log until then, but for what is archived"
                   : "the whole log until then");
    conclude(invocation, &walk, checkpoint, &facts, "export",
             "Export it again, and run 'sandbox-admin audit verify' on the log itself.");
}

const struct command audit_verify_command = {
    "audit verify",
    "[FILE...]",
    "check that no event was edited, removed or cut off",
    run_audit_verify,
    TAKES_ANY,
    .permit = PERMIT_VERIFY_AUDIT,
    .options = OPTIONS(&option_checkpoint, &option_forget, &option_thorough)};

const struct command audit_check_command = {
    "audit check",   "FILE",    "verify an export, without the portal",
    run_audit_check, TAKES_ONE, .traits = COMMAND_LOCAL};
