/* Verifying the portal's audit log, and an export of it. */
#include "api/audit/exported.h"
#include "api/audit/inspection.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "tui/commands/handlers.h"
#include "tui/settings.h"

#include <inttypes.h>
#include <stdlib.h>

const struct option_spec option_checkpoint = {
    "checkpoint", .value = "FILE", .help = "where to remember the log, in place of the usual file"};
const struct option_spec option_forget = {
    "forget", .help = "set aside what is remembered, as after a restore"};

const struct option_spec option_thorough = {
    "thorough", .help = "try the search index on every event, not just the latest"};

enum {
    USUALLY_SEARCHED = 10000
};

struct verifying {
    int64_t words_after; /* the search index is tried on the events after this */
    struct inspection inspection;
    char *path;
    char *set_aside;
};

static void verifying_free(void *state)
{
    struct verifying *verifying = state;
    inspection_free(&verifying->inspection);
    free(verifying->path);
    free(verifying->set_aside);
    free(verifying);
}

/* Shows the verdict above the facts, and fails if there is any fault. */
static void conclude(struct invocation *invocation, const struct walk *walk, json_t *checkpoint,
                     const struct sheet *facts, const char *subject, const char *next)
{
    const int64_t unlisted = walk->fault_count - (int64_t)json_array_size(walk->faults);
    AUTO_FREE char *count = text_count(walk->events);
    AUTO_SHEET struct sheet sheet = {0};
    if (walk->fault_count == 0)
        sheet_text(&sheet, TONE_GOOD, "The %s is intact: %s event%s.", subject, count,
                   text_plural(walk->events));
    else
        sheet_text(&sheet, TONE_BAD, "The %s was ALTERED.", subject);
    for (size_t i = 0; i < json_array_size(walk->faults); i++)
        sheet_text(&sheet, TONE_BAD, "  %s", json_text(json_array_get(walk->faults, i), "text"));
    if (unlisted)
        sheet_text(&sheet, TONE_BAD, "  and %" PRId64 " more", unlisted);
    sheet_gap(&sheet);
    sheet_append(&sheet, facts);

    AUTO_JSON json_t *value = json_pack(
        "{sbsIsIsosO}", "intact", walk->fault_count == 0, "events", (json_int_t)walk->events,
        "fault_count", (json_int_t)walk->fault_count, "faults",
        walk->faults ? json_incref(walk->faults) : json_array(), "checkpoint", checkpoint);
    invocation->reporter->result(invocation, &(struct outcome){.value = value, .sheet = &sheet});

    AUTO_ERROR struct error err = {0};
    error_set(&err, ERROR_FAILED, "the %s was altered: %s", subject, walk_first_fault(walk));
    error_set_next(&err, "%s", next);
    invocation_finish(invocation, walk->fault_count ? &err : NULL);
}

static void describe_basis(struct sheet *facts, const struct verifying *verifying)
{
    const struct inspection *inspection = &verifying->inspection;
    const json_t *before = inspection->before.checkpoint;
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
    if (invocation_option(invocation, &option_forget) && file_is_ordinary(verifying->path) &&
        !(verifying->set_aside = memory_set_aside(verifying->path, err)))
        return false;
    return memory_save(&verifying->inspection.after, verifying->path, err);
}

static void finish(struct invocation *invocation)
{
    struct inspection *inspection = &((struct verifying *)invocation->state)->inspection;
    AUTO_ERROR struct error err = {0};
    inspection_end(inspection);
    if (!remember(invocation, &err)) {
        error_prefix(&err, "the audit log is intact, but that cannot be remembered");
        invocation_finish(invocation, &err);
        return;
    }
    AUTO_SHEET struct sheet facts = {0};
    describe_basis(&facts, invocation->state);
    conclude(invocation, &inspection->walk, inspection->after.checkpoint, &facts, "audit log",
             "Keep a copy of portal.db, and find out who could write it.\n"
             "If it was restored from a backup, run this once with --forget.");
}

static void on_links(struct invocation *invocation, json_t *reply);

static void ask_for_links(struct invocation *invocation)
{
    const struct verifying *verifying = invocation->state;
    AUTO_BUF struct buf path = {0};
    buf_printf(&path, "/v1/audit/chain?words_after=%" PRId64, verifying->words_after);
    if (verifying->inspection.walk.seq)
        buf_printf(&path, "&after=%" PRId64, verifying->inspection.walk.seq);
    invocation_send(invocation, (struct api_request){.path = buf_text(&path)}, on_links);
}

static void on_links(struct invocation *invocation, json_t *reply)
{
    struct inspection *inspection = &((struct verifying *)invocation->state)->inspection;
    if (!inspection_take(inspection, json_object_get(reply, "links"))) {
        finish(invocation);
        return;
    }
    invocation_report_count(invocation, "checked", inspection->walk.seq,
                            json_number(inspection->after.checkpoint, "seq"));
    ask_for_links(invocation);
}

static bool begin(struct invocation *invocation, const json_t *reply, struct error *err)
{
    struct verifying *verifying = invocation_keep(invocation, sizeof *verifying, verifying_free);
    struct inspection *inspection = &verifying->inspection;
    if (!inspection_begin(inspection, api_authorities(invocation->api), reply, err))
        return false;
    if (!invocation_option(invocation, &option_thorough))
        verifying->words_after =
            GREATER(json_number(inspection->after.checkpoint, "seq") - USUALLY_SEARCHED, 0);
    const char *given = invocation_option(invocation, &option_checkpoint);
    verifying->path =
        given ? xstrdup(given)
              : memory_usual_path(inspection->after.checkpoint, json_text(reply, "retired"), err);
    return verifying->path &&
           (invocation_option(invocation, &option_forget) ||
            memory_load(&inspection->before, verifying->path, &inspection->signers, err));
}

static void on_checkpoint(struct invocation *invocation, json_t *reply)
{
    AUTO_ERROR struct error err = {0};
    if (begin(invocation, reply, &err))
        ask_for_links(invocation);
    else
        invocation_finish(invocation, &err);
}

void run_audit_verify(struct invocation *invocation)
{
    invocation_send(invocation, (struct api_request){.path = "/v1/audit/checkpoint"},
                    on_checkpoint);
}

void run_audit_check(struct invocation *invocation)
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
        trusting ? exported_check(&walk, invocation_operand(invocation), identity.authorities, &err)
                 : NULL;
    if (!checkpoint) {
        invocation_finish(invocation, &err);
        return;
    }
    AUTO_SHEET struct sheet facts = {0};
    sheet_fact(&facts, "Signed", TONE_PLAIN, "%s, for events %" PRId64 " to %" PRId64,
               clock_rfc3339(json_time(checkpoint, "time")).text, json_number(checkpoint, "first"),
               json_number(checkpoint, "seq"));
    sheet_fact(&facts, "Covers", TONE_PLAIN, "%s",
               *json_text(checkpoint, "filter") ? json_text(checkpoint, "filter")
                                                : "the whole log until then");
    conclude(invocation, &walk, checkpoint, &facts, "export",
             "Export it again, and run 'sandbox-admin audit verify' on the log itself.");
}
