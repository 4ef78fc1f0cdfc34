/* Bringing the users in step with a directory's file. The differences are worked out here, so a dry
 * run only reads, and exactly the people whom the confirmation named are suspended. */
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "import/directory/plan.h"
#include "tui/users/users.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

static void describe_rows(struct sheet *sheet, const char *label, enum tone tone,
                          const json_t *rows, size_t most)
{
    for (size_t i = 0; i < LESSER(json_array_size(rows), most); i++) {
        const json_t *row = json_array_get(rows, i);
        AUTO_BUF struct buf line = {0};
        buf_add(&line, json_text(row, "email"));
        for (const char *const *field = directory_fields; *field; field++)
            if (json_object_get(row, *field))
                buf_printf(&line, "  %s=\"%s\"", *field, json_text(row, *field));
        sheet_fact(sheet, i ? "" : label, tone, "%s", buf_text(&line));
    }
    AUTO_FREE char *rest = text_count((int64_t)json_array_size(rows) - (int64_t)most);
    if (json_array_size(rows) > most)
        sheet_fact(sheet, "", tone, "and %s more", rest);
}

static void describe_parts(struct sheet *sheet, const struct plan *plan, bool suspended,
                           size_t most_suspended, size_t most)
{
    const int64_t missing = (int64_t)json_array_size(plan->missing);
    if (suspended)
        describe_rows(sheet, "Suspend", TONE_WARN, plan->missing, most_suspended);
    describe_rows(sheet, "Add", TONE_PLAIN, plan->added, most);
    describe_rows(sheet, "Change", TONE_PLAIN, plan->changed, most);
    sheet_fact(sheet, "Columns", TONE_QUIET, "%s", plan->directory.columns);
    if (plan->directory.disabled)
        sheet_fact(sheet, "Left out", TONE_PLAIN, "%" PRId64 " that the file marks as disabled",
                   plan->directory.disabled);
    if (missing && !suspended)
        sheet_fact(sheet, "Missing", TONE_PLAIN,
                   "%" PRId64 " active here, whom --suspend-missing would suspend", missing);
    if (plan->lacks_importer && suspended)
        sheet_fact(sheet, "Missing", TONE_WARN, "you, and an import never suspends its maker");
    if (plan->blocked)
        sheet_fact(sheet, "Blocked", TONE_WARN, "%" PRId64 " in the file, until 'users restore'",
                   plan->blocked);
}

/* Names up to `most` people of each kind. Missing people are only counted, unless they are being
 * `suspended`. */
static void describe_plan(struct sheet *sheet, const struct plan *plan, bool suspended, size_t most)
{
    describe_parts(sheet, plan, suspended, most, most);
}

/* The same, but names everyone who would be suspended, as the targets of a dialog. */
static void describe_plan_to_confirm(struct sheet *sheet, const struct plan *plan, size_t most)
{
    const size_t first_line = sheet->count;
    describe_parts(sheet, plan, true, json_array_size(plan->missing), most);
    for (size_t i = 0; i < json_array_size(plan->missing); i++)
        sheet_mark_target(sheet, first_line + i);
}

/* "2 added, 1 changed, 0 suspended, 40 unchanged". The caller frees it. */
static char *plan_in_a_line(const struct plan *plan, bool suspended)
{
    AUTO_FREE char *added = text_count((int64_t)json_array_size(plan->added));
    AUTO_FREE char *changed = text_count((int64_t)json_array_size(plan->changed));
    AUTO_FREE char *missing = text_count(suspended ? (int64_t)json_array_size(plan->missing) : 0);
    AUTO_FREE char *unchanged = text_count(plan->unchanged);
    return xasprintf("%s added, %s changed, %s suspended, %s unchanged", added, changed, missing,
                     unchanged);
}

#define LOOK_INTERVAL (SECOND / 10)
#define USUAL_REASON "not in the directory"

enum {
    PIECE_BYTES = 128 << 10,
    NAMED_IN_RESULT = 5,
    NAMED_IN_QUESTION = 10,
    NAMED_IN_DRY_RUN = 500,
};

static const struct option_spec option_suspend_missing = {
    "suspend-missing", .help = "suspend the active people whom the file lacks"};
static const struct option_spec option_suspend_up_to = {
    "suspend-up-to", .value = "N", .help = "stop at more than N, and not at more than half"};

struct importing {
    struct plan plan;
    bool suspends;
    int64_t most_suspended;
    char *importer;
    json_t *rows; /* to send */
    size_t sent;
    json_t *import; /* as the portal last reported it */
};

static void importing_free(void *state)
{
    struct importing *importing = state;
    plan_free(&importing->plan);
    free(importing->importer);
    json_decref(importing->rows);
    json_decref(importing->import);
    free(importing);
}

static void report(struct invocation *invocation, const char *status, const char *lead,
                   const struct error *refusal)
{
    const struct importing *importing = invocation->state;
    const struct plan *plan = &importing->plan;
    const bool dry = invocation_option(invocation, &option_dry_run) != NULL;
    const int64_t spared = json_number(importing->import, "spared");
    const json_int_t missing = (json_int_t)json_array_size(plan->missing);
    AUTO_FREE char *counts = plan_in_a_line(plan, importing->suspends);
    AUTO_FREE char *summary = xasprintf("%s: %s.", lead, counts);
    AUTO_SHEET struct sheet sheet = {0};
    describe_plan(&sheet, plan, importing->suspends, dry ? NAMED_IN_DRY_RUN : NAMED_IN_RESULT);
    if (spared)
        sheet_fact(&sheet, "Spared", TONE_WARN, "the last admin, who was to be suspended");
    AUTO_JSON json_t *value = json_pack(
        "{sssIsIsIsIsIsI}", "status", status, "added", (json_int_t)json_array_size(plan->added),
        "changed", (json_int_t)json_array_size(plan->changed), "suspended",
        importing->suspends ? missing - spared : 0, "unchanged", (json_int_t)plan->unchanged,
        "missing", missing, "disabled", (json_int_t)plan->directory.disabled);
    if (dry)
        json_object_set(value, "changes", importing->rows);
    invocation->reporter->result(
        invocation, &(struct outcome){.value = value, .sheet = &sheet, .summary = summary});
    invocation_finish(invocation, refusal);
}

static void poll_again(struct invocation *invocation);

/* The import is already accepted, so a failed poll only leaves its progress as it was. */
static void on_progress(struct invocation *invocation, json_t *import)
{
    struct importing *importing = invocation->state;
    string_set(&invocation->summary, "The import was accepted.");
    if (import)
        json_keep(&importing->import, import);
    if (text_equal(json_text(import, "status"), "done")) {
        report(invocation, "done", "Imported", NULL);
    } else if (clock_steady() - invocation->last_reply > invocation->reporter->retry_timeout) {
        report(invocation, "accepted", "Accepted, for the portal to finish by itself", NULL);
    } else {
        invocation_report_count(invocation, "made", json_number(importing->import, "done"),
                                json_number(importing->import, "total"));
        invocation_later(invocation, LOOK_INTERVAL, poll_again);
    }
}

static char *path_of(const struct invocation *invocation, const char *rest)
{
    const struct importing *importing = invocation->state;
    return api_path("user-imports", json_text(importing->import, "id"), rest);
}

static void poll_again(struct invocation *invocation)
{
    AUTO_FREE char *path = path_of(invocation, "");
    invocation_send(invocation, (struct api_request){.path = path}, on_progress);
    invocation->may_fail = true;
}

static json_t *next_piece(struct importing *importing)
{
    json_t *piece = json_array();
    for (size_t bytes = 0; bytes < PIECE_BYTES && json_array_size(piece) < PAGE_MAX_ROWS &&
                           importing->sent < json_array_size(importing->rows);) {
        json_t *row = json_array_get(importing->rows, importing->sent++);
        bytes += json_dumpb(row, NULL, 0, JSON_COMPACT);
        json_array_append(piece, row);
    }
    return piece;
}

/* Staging changes no user, so only the acceptance can have an outcome that is in doubt. */
static void on_staged(struct invocation *invocation, json_t *import)
{
    struct importing *importing = invocation->state;
    json_keep(&importing->import, import);
    const bool whole = importing->sent == json_array_size(importing->rows);
    AUTO_FREE char *path = path_of(invocation, whole ? "/accept" : "/rows");
    AUTO_JSON json_t *body = json_object();
    if (whole) {
        invocation_send(invocation, (struct api_request){path, body, .effect = API_CHANGES_ONCE},
                        on_progress);
        return;
    }
    json_object_set_new(body, "from", json_integer((json_int_t)importing->sent));
    json_object_set_new(body, "rows", next_piece(importing));
    invocation_send(invocation, (struct api_request){path, .body = body}, on_staged);
}

static void on_confirmed(struct invocation *invocation, const char *reason)
{
    const struct importing *importing = invocation->state;
    AUTO_FREE char *path = xstrdup(invocation_operand(invocation));
    const char *file = basename(path);
    AUTO_JSON json_t *body = json_pack("{sosI}", "file", json_from_text(file), "total",
                                       (json_int_t)json_array_size(importing->rows));
    json_set_text(body, "reason", *reason ? reason : USUAL_REASON);
    invocation->doing = xasprintf("Importing %s", file);
    invocation_send(invocation, (struct api_request){"/v1/user-imports", .body = body}, on_staged);
}

static void ask(struct invocation *invocation, const struct plan *plan)
{
    const size_t count = json_array_size(plan->missing);
    const char *reason = invocation_option(invocation, &option_reason);
    AUTO_FREE char *title =
        xasprintf("Suspend %zu %s whom the file lacks?", count, count == 1 ? "person" : "people");
    AUTO_SHEET struct sheet body = {0};
    sheet_text(&body, TONE_PLAIN,
               "Their laptops are held, their sessions cut, their staff certificates revoked.");
    sheet_gap(&body);
    describe_plan_to_confirm(&body, plan, NAMED_IN_QUESTION);
    invocation_confirm(
        invocation,
        &(struct confirmation){title, "suspend", TONE_WARN, &body, reason ? reason : USUAL_REASON},
        on_confirmed);
}

/* Suspensions go first, since they are what cannot wait. */
static void decide(struct invocation *invocation)
{
    struct importing *importing = invocation->state;
    const struct plan *plan = &importing->plan;
    const bool dry = invocation_option(invocation, &option_dry_run) != NULL;
    importing->rows = importing->suspends ? json_copy(plan->missing) : json_array();
    json_array_extend(importing->rows, plan->changed);
    json_array_extend(importing->rows, plan->added);

    AUTO_ERROR struct error err = {0};
    const bool refused =
        importing->suspends && !plan_check_missing(plan, importing->most_suspended, &err);
    if (dry)
        report(invocation, "dry_run", "Dry run. It would be", refused ? &err : NULL);
    else if (refused)
        invocation_finish(invocation, &err);
    else if (json_array_size(importing->rows) == 0)
        report(invocation, "done", "Nothing to change", NULL);
    else if (importing->suspends && json_array_size(plan->missing))
        ask(invocation, plan);
    else
        on_confirmed(invocation, "");
}

static void on_users(struct invocation *invocation, json_t *page);

static void ask_for_users(struct invocation *invocation, const char *cursor)
{
    AUTO_BUF struct buf path = {0};
    buf_printf(&path, "/v1/users?limit=%d", PAGE_MAX_ROWS);
    api_add_parameter(&path, "after", cursor);
    invocation_send(invocation, (struct api_request){.path = buf_text(&path)}, on_users);
}

static void on_users(struct invocation *invocation, json_t *page)
{
    struct importing *importing = invocation->state;
    plan_compare(&importing->plan, json_object_get(page, "rows"), importing->importer);
    if (*json_text(page, "next")) {
        ask_for_users(invocation, json_text(page, "next"));
        return;
    }
    plan_end(&importing->plan);
    decide(invocation);
}

static void on_identity(struct invocation *invocation, json_t *me)
{
    ((struct importing *)invocation->state)->importer = xstrdup(json_text(me, "email"));
    ask_for_users(invocation, NULL);
}

static bool begin(struct invocation *invocation, struct error *err)
{
    struct importing *importing =
        invocation_new_state(invocation, sizeof *importing, importing_free);
    const char *path = invocation_operand(invocation);
    importing->suspends = invocation_option(invocation, &option_suspend_missing) != NULL;
    importing->most_suspended = -1;
    if (invocation->reporter->owns_terminal && (text_equal(path, "-") || !file_is_ordinary(path))) {
        error_set(err, ERROR_USAGE, "%s is not a file", path);
        return advise(err, "Save the directory as CSV, and name that.");
    }
    if (!importing->suspends && invocation_option(invocation, &option_suspend_up_to))
        return fail(err, ERROR_USAGE, "--suspend-up-to goes with --suspend-missing");
    return arguments_number(&invocation->arguments, &option_suspend_up_to, 0, INT64_MAX,
                            &importing->most_suspended, err) &&
           plan_begin(&importing->plan, path, err);
}

static void run_users_import(struct invocation *invocation)
{
    AUTO_ERROR struct error err = {0};
    if (begin(invocation, &err))
        invocation_send(invocation, (struct api_request){.path = "/v1/whoami"}, on_identity);
    else
        invocation_finish(invocation, &err);
}

const struct command users_import_command = {"users import",
                                             "FILE",
                                             "add and change people from a directory's CSV",
                                             run_users_import,
                                             TAKES_ONE,
                                             NULL,
                                             PERMIT_IMPORT_USERS,
                                             COMMAND_CHANGES | COMMAND_ASKS,
                                             OPTIONS(&option_dry_run, &option_suspend_missing,
                                                     &option_suspend_up_to, &option_reason,
                                                     &option_yes),
                                             .asks_with = &option_suspend_missing};
