/* Listing and rotating the portal's authorities, and the holders who have yet to move. */
#include "api/model/trust.h"
#include "base/clock.h"
#include "base/crypto/pki.h"
#include "base/file.h"
#include "base/text.h"
#include "tui/command/rows.h"
#include "tui/staff/staff.h"

#include <inttypes.h>
#include <stdlib.h>

#define LIST_PATH "/v1/authorities"

enum {
    MOST_NAMED = 8
};

static const struct option_spec option_signed_chain = {
    "chain", .value = "FILE", .help = "the signed request, with its issuers up to the root"};
static const struct option_spec option_own_root = {
    "self-signed", .help = "replace a subordinate with an authority that signs itself"};

static const json_t *outgoing_of(const json_t *rotation)
{
    const json_t *second = json_array_get(json_object_get(rotation, "rows"), 1);
    return text_equal(json_text(second, "status"), "outgoing") ? second : NULL;
}

/* Returns how many there are, and adds "2 laptops, 1 VM". */
static int64_t count_stragglers(const json_t *rotation, struct buf *words)
{
    static const char *const kinds[][3] = {{"laptop", "laptop", "laptops"},
                                           {"vm", "VM", "VMs"},
                                           {"staff", "member of staff", "members of staff"}};
    int64_t total = 0;
    for (size_t i = 0; i < COUNT(kinds); i++) {
        const int64_t count = json_number(json_object_get(rotation, "stragglers"), kinds[i][0]);
        if (count == 0)
            continue;
        AUTO_FREE char *number = text_count(count);
        buf_join(words, ", ", number);
        buf_printf(words, " %s", kinds[i][count == 1 ? 1 : 2]);
        total += count;
    }
    return total;
}

static void describe_authority(struct sheet *sheet, const json_t *row, int64_t now)
{
    const bool retired = text_equal(json_text(row, "status"), "retired");
    const int64_t end = json_time(row, "expires");
    const char *issuer = json_text(row, "issuer");
    if (sheet->count)
        sheet_gap(sheet);
    sheet_text(sheet, retired ? TONE_QUIET : TONE_STRONG, "Generation %d, %s",
               (int)json_number(row, "generation"), json_text(row, "status"));
    sheet_text(sheet, retired ? TONE_QUIET : TONE_PLAIN, "%s", json_text(row, "fingerprint"));
    if (!retired)
        sheet_text(sheet, end - now < AUTHORITY_NOTICE ? TONE_WARN : TONE_PLAIN,
                   "Signed by %s, until %s", *issuer ? issuer : "itself", clock_local(end).text);
}

static void on_listed(struct invocation *invocation, json_t *rotation)
{
    json_t *rows = json_object_get(rotation, "rows");
    AUTO_SHEET struct sheet sheet = {0};
    for (size_t i = 0; i < json_array_size(rows); i++)
        describe_authority(&sheet, json_array_get(rows, i), api_now(invocation->api));

    AUTO_BUF struct buf who = {0};
    if (outgoing_of(rotation)) {
        sheet_gap(&sheet);
        if (count_stragglers(rotation, &who))
            sheet_text(&sheet, TONE_WARN, "Yet to move: %s. See: stragglers list", who.data);
        else
            sheet_text(&sheet, TONE_GOOD, "Everyone has moved. Next: authorities retire");
    }
    invocation_succeed(invocation, &(struct outcome){&authorities_resource, rows, &sheet,
                                                     .summary = invocation->summary});
}

static void run_authorities_list(struct invocation *invocation)
{
    invocation_send(invocation, (struct api_request){.path = LIST_PATH}, on_listed);
}

static void on_requested(struct invocation *invocation, json_t *reply)
{
    invocation_succeed(
        invocation,
        &(struct outcome){.value = reply,
                          .text = json_text(reply, "csr"),
                          .advice = "Have your organisation sign this as a subordinate authority. "
                                    "Then run: sandbox-admin authorities rotate --chain FILE"});
}

static void run_authorities_request(struct invocation *invocation)
{
    AUTO_JSON json_t *body = json_object();
    invocation_send(invocation, (struct api_request){LIST_PATH "/request", .body = body},
                    on_requested);
}

/* The change is already made, so this call may fail. Its reply also tells this client of the new
 * authorities. */
static void on_listed_after(struct invocation *invocation, json_t *rotation)
{
    AUTO_JSON json_t *unknown = json_pack("{s[]}", "rows");
    on_listed(invocation, rotation ? rotation : unknown);
}

static void list_after(struct invocation *invocation, const char *summary)
{
    invocation->summary = xstrdup(summary);
    invocation_send(invocation, (struct api_request){.path = LIST_PATH}, on_listed_after);
    invocation->may_fail = true;
}

static void on_rotated(struct invocation *invocation, UNUSED json_t *reply)
{
    list_after(invocation, "Started a rotation. Back up the portal: it has new keys.");
}

static bool attach_chain(const struct invocation *invocation, json_t *body, struct error *err)
{
    const char *path = invocation_option(invocation, &option_signed_chain);
    if (path && invocation->reporter->owns_terminal && !file_is_ordinary(path)) {
        error_set(err, ERROR_USAGE, "%s is not a file", path);
        return advise(err, "Save the chain to a file, and name that.");
    }
    AUTO_FREE char *chain = path ? certificate_file_read(path, err) : NULL;
    json_set_text(body, "chain", chain);
    return !path || chain;
}

static void run_authorities_rotate(struct invocation *invocation)
{
    AUTO_ERROR struct error err = {0};
    AUTO_JSON json_t *body =
        json_pack("{sb}", "self_signed", invocation_option(invocation, &option_own_root) != NULL);
    if (attach_chain(invocation, body, &err))
        invocation_send(invocation,
                        (struct api_request){LIST_PATH "/rotate", body, .effect = API_CHANGES_ONCE},
                        on_rotated);
    else
        invocation_finish(invocation, &err);
}

static void on_retired(struct invocation *invocation, UNUSED json_t *reply)
{
    list_after(invocation, "Retired the old authorities, and removed their keys.");
}

/* It names the authority and the number that were shown, so that the answer means only that. */
static void on_agreed(struct invocation *invocation, const char *reason)
{
    const json_t *rotation = *(json_t **)invocation->state;
    AUTO_BUF struct buf who = {0};
    AUTO_JSON json_t *body =
        json_pack("{sssI}", "fingerprint", json_text(outgoing_of(rotation), "fingerprint"),
                  "lock_out", (json_int_t)count_stragglers(rotation, &who));
    json_set_nonempty(body, "reason", reason);
    invocation_send(invocation,
                    (struct api_request){LIST_PATH "/retire", body, .effect = API_CHANGES_ONCE},
                    on_retired);
}

static void describe_straggler(struct sheet *sheet, const json_t *row, int64_t now)
{
    const int64_t seen = json_time(row, "last_seen");
    if (text_equal(json_text(row, "kind"), "staff"))
        sheet_fact(sheet, "staff", TONE_PLAIN, "%s", json_text(row, "user"));
    else
        sheet_fact(sheet, json_text(row, "kind"), TONE_PLAIN, "%s (%s), seen %s",
                   json_text(row, "name"), json_text(row, "user"),
                   seen ? clock_relative(seen, now).text : "never");
    sheet_clip_last(sheet);
}

static void ask(struct invocation *invocation, json_t *page)
{
    const json_t *rows = json_object_get(page, "rows");
    AUTO_BUF struct buf who = {0};
    const int64_t total = count_stragglers(*(json_t **)invocation->state, &who);
    AUTO_SHEET struct sheet body = {0};
    sheet_text(&body, TONE_PLAIN, "Their keys are removed, and this cannot be undone.");
    sheet_gap(&body);
    if (total)
        sheet_text(&body, TONE_BAD, "This locks out %s:", who.data);
    else
        sheet_text(&body, TONE_GOOD, "Everyone has moved, so nobody is locked out.");
    for (size_t i = 0; i < json_array_size(rows); i++)
        describe_straggler(&body, json_array_get(rows, i), api_now(invocation->api));
    if (total > MOST_NAMED)
        sheet_text(&body, TONE_QUIET, "and %" PRId64 " more, whom 'stragglers list' shows",
                   total - MOST_NAMED);
    if (total && !invocation_asks(invocation)) {
        AUTO_FREE char *warning = xasprintf("locking out %s", who.data);
        invocation->reporter->progress(invocation, warning);
    }
    const char *reason = invocation_option(invocation, &option_reason);
    invocation_confirm(invocation,
                       &(struct confirmation){"Retire the old authorities?", "retire",
                                              total ? TONE_BAD : TONE_WARN, &body,
                                              reason ? reason : ""},
                       on_agreed);
}

static void release_rotation(void *state)
{
    json_release(state);
    free(state);
}

static void on_rotation(struct invocation *invocation, json_t *rotation)
{
    if (!outgoing_of(rotation)) {
        AUTO_ERROR struct error err = {0};
        error_set(&err, ERROR_CONFLICT, "no rotation is under way, so there is nothing to retire");
        error_set_next(&err, "Start one with 'sandbox-admin authorities rotate'.");
        invocation_finish(invocation, &err);
        return;
    }
    json_keep(invocation_new_state(invocation, sizeof(json_t *), release_rotation), rotation);
    AUTO_FREE char *path = xasprintf("/v1/stragglers?sort=-last_seen&limit=%d", MOST_NAMED);
    invocation_send(invocation, (struct api_request){.path = path}, ask);
}

static void run_authorities_retire(struct invocation *invocation)
{
    invocation_send(invocation, (struct api_request){.path = LIST_PATH}, on_rotation);
}

static const struct column columns[] = {
    {"KIND", "kind", .min_width = 6, .tone = TONE_QUIET},
    {"NAME", "name", .min_width = 18, .max_width = 40, .grow = 2},
    {"OWNER", "user", .min_width = 24, .max_width = 40, .grow = 2, .tone = TONE_ACCENT},
    {"STATUS", "status", .min_width = 7, .format = cell_status},
    {"SEEN", "last_seen", .min_width = 4, .right = true, .format = cell_age},
    {"CERT", "cert_expires", .min_width = 4, .rank = 1, .right = true, .format = cell_time_left},
    {0},
};

const struct screen stragglers_screen = {
    .title = "Stragglers",
    .resource = &stragglers_resource,
    .columns = columns,
    .title_field = "name",
    .refresh = 10 * SECOND,
    .examples = "kind:vm  status:active  seen:>7d",
    .when_empty = "Nobody has yet to move to a new authority.",
};

const struct command *const authority_commands[] = {
    COMMAND("authorities list", "", "show the portal's authorities, and any rotation",
            run_authorities_list, .resource = &authorities_resource),
    COMMAND("authorities request", "", "print a request for your organisation to sign",
            run_authorities_request, .permit = PERMIT_ROTATE, .traits = COMMAND_CHANGES),
    COMMAND("authorities rotate", "[--chain FILE]", "add new authorities beside the old",
            run_authorities_rotate, .permit = PERMIT_ROTATE, .traits = COMMAND_CHANGES,
            .options = OPTIONS(&option_signed_chain, &option_own_root)),
    COMMAND("authorities retire", "", "stop trusting the old ones", run_authorities_retire,
            .permit = PERMIT_ROTATE, .traits = COMMAND_CHANGES | COMMAND_ASKS,
            .options = OPTIONS(&option_reason, &option_yes)),
    COMMAND("stragglers list", "[FILTER]", "list who is not yet on the new authorities",
            LIST_OF(stragglers_resource)),
    &recovery_key_prove_command,
    NULL,
};
