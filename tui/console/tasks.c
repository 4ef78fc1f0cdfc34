/* Running commands inside the console: the curses side of a reporter. */
#include "base/clock.h"
#include "base/text.h"
#include "tui/command/printer.h"
#include "tui/console/console.h"
#include "tui/console/details.h"

#include <stdlib.h>

#define MOST_WARNINGS ((size_t)2)

#define EXIT_TIMEOUT (3 * SECOND)

enum {
    MOST_LINES = 2000
};

static struct task *task_of(const struct invocation *invocation)
{
    return invocation->reporter_context;
}

static void confirm(struct invocation *invocation, const struct confirmation *confirmation)
{
    struct task *task = task_of(invocation);
    struct console *console = task->console;
    struct dialog *dialog = &console->dialog;
    /* An optional dialog is declined if the person has typed since, or it would take their keys. */
    if (invocation->declined && console->keys_handled != task->keys_at_answer) {
        invocation_answer(invocation, false, NULL);
        return;
    }
    if (console->asking != task)
        dialog_open(dialog, confirmation->title, confirmation->verb, confirmation->tone,
                    confirmation->reason);
    console->asking = task;
    console->awaited = NULL;
    sheet_free(&dialog->body);
    if (task->caution)
        sheet_text(&dialog->body, TONE_WARN, "⚠ %s", task->caution);
    sheet_append(&dialog->body, confirmation->body);
}

static void close_dialog(struct console *console)
{
    dialog_close(&console->dialog);
    console->asking = NULL;
}

void task_answer(struct console *console, bool confirmed)
{
    struct invocation *invocation = &console->asking->invocation;
    AUTO_FREE char *reason = buf_take(&console->dialog.reason);
    console->asking->keys_at_answer = console->keys_handled;
    close_dialog(console);
    invocation_answer(invocation, confirmed, reason);
}

static void progress(struct invocation *invocation, const char *text)
{
    string_set(&task_of(invocation)->progress, text);
}

/* For a list that has no screen of its own. */
static bool rows(struct invocation *invocation, const struct resource *resource, json_t *more,
                 UNUSED bool endless)
{
    struct pager *pager = &task_of(invocation)->console->pager;
    if (invocation->count == (int64_t)json_array_size(more))
        pager_open(pager, invocation->command->name);
    if (!text_equal(pager->title, invocation->command->name))
        return false;
    for (size_t i = 0; i < json_array_size(more); i++) {
        describe_row(&pager->sheet, resource, json_array_get(more, i), api_now(invocation->api));
        sheet_gap(&pager->sheet);
    }
    if (pager->sheet.count <= MOST_LINES)
        return true;
    sheet_text(&pager->sheet, TONE_WARN, "There may be more. Add a filter.");
    return false;
}

static void show_page(struct task *task, const struct outcome *outcome)
{
    struct pager *pager = &task->console->pager;
    const int scroll = pager->author == task ? pager->scroll : 0;
    pager_open(pager, outcome->title ? outcome->title : task->invocation.command->name);
    if (outcome->advice) {
        sheet_text(&pager->sheet, TONE_PLAIN, "%s", outcome->advice);
        sheet_gap(&pager->sheet);
    }
    AUTO_SHEET struct sheet sheet = {0};
    outcome_describe(outcome, &sheet, api_now(task->invocation.api));
    sheet_append(&pager->sheet, &sheet);
    pager->to_copy = sheet_format(&sheet, "");
    pager->offers = json_incref(outcome->offers);
    pager->value = json_incref(outcome->value);
    string_set(&pager->markdown, outcome->markdown);
    pager->author = task;
    pager->scroll = scroll;
}

/* The last few, since what has just been added to a list is at its end. */
static void list_warnings(const struct sheet *sheet, struct buf *text)
{
    AUTO_STRLIST struct strlist all = {0};
    for (const struct sheet_line *line = sheet->lines; line < sheet->lines + sheet->count; line++) {
        const bool labelled = line->label && *line->label;
        if (line->style.tone == TONE_WARN || line->style.tone == TONE_BAD)
            strlist_own(&all, labelled ? xasprintf("%s %s", line->label, line->text)
                                       : xstrdup(line->text));
    }
    const size_t first = all.count - LESSER(all.count, MOST_WARNINGS);
    if (first)
        buf_add(text, "…");
    for (size_t i = first; i < all.count; i++)
        buf_join(text, "; ", all.items[i]);
}

/* A brief sheet gets no page, so what it warns of has to be said here. */
static void show_line(struct console *console, const struct outcome *outcome)
{
    const struct sheet *sheet = outcome->brief ? outcome->sheet : NULL;
    AUTO_BUF struct buf now = {0};
    enum tone tone = TONE_GOOD;
    if (sheet && sheet->count == 1) {
        buf_add(&now, sheet->lines[0].text);
        tone = sheet->lines[0].style.tone;
    } else if (sheet && sheet->count && !outcome->partial) {
        list_warnings(sheet, &now);
        tone = now.length ? TONE_WARN : tone;
    }
    notices_add(&console->notices, NOTICE_RESULT, tone, "✓ %s%s%s", outcome->summary,
                now.length ? " Now: " : "", buf_text(&now));
}

/* If the person has typed since, a result with a summary is one line, and not a page that would
 * take their keys. */
static void result(struct invocation *invocation, const struct outcome *outcome)
{
    struct task *task = task_of(invocation);
    struct console *console = task->console;
    const bool first = !task->has_reported;
    const bool watching = console->keys_handled == task->keys_at_answer && !console->held.count;
    const bool wants_page = !outcome->summary || (outcome->sheet && !outcome->brief && watching);
    task->has_reported = true;
    if (first && invocation->doing) {
        console_invalidate(console, NULL);
        if (console->view->screen == console_parts.picker && !console->pager.title)
            nav_back_to(console, console->view->below);
        if (task->marks_of)
            pane_clear_marks(task->marks_of);
        console->hint_followed |= invocation->command->permit == PERMIT_REVOKE;
    }
    string_set(&task->progress, outcome->partial ? "Waiting for the VMs to confirm…" : NULL);

    if (console->exit_error) {
        struct printer printer = {.format = FORMAT_TABLE};
        if (!outcome->partial)
            printer_outcome(&printer, outcome);
    } else if (first ? wants_page : console->pager.author == task) {
        show_page(task, outcome);
    } else if (outcome->summary && (first || !outcome->partial)) {
        show_line(console, outcome);
    }
}

static void report_failure(struct task *task, const struct error *err)
{
    struct console *console = task->console;
    const struct invocation *invocation = &task->invocation;
    const bool serious = invocation->doing && err->code != ERROR_CANCELLED;
    const bool undone = !invocation->summary && err->code != ERROR_OUTCOME_UNKNOWN;
    AUTO_FREE char *lead = !serious ? xstrdup("")
                                    : xasprintf("%s%s: ", invocation->doing,
                                                undone ? " FAILED, and nothing was changed" : "");
    /* A change that fails before it is sent is still reported after the console has closed. */
    if (console->exit_error && err->code != ERROR_CANCELLED) {
        error_report("sandbox-admin", console->exit_error);
        error_copy(console->exit_error, err);
        error_prefix(console->exit_error, "%s%s",
                     serious ? invocation->doing : invocation->command->name,
                     undone ? " failed" : "");
    } else if (err->code == ERROR_CANCELLED) {
        notices_add(&console->notices, NOTICE_BRIEF, TONE_QUIET, "Cancelled. Nothing was changed.");
    } else if (err->code == ERROR_AMBIGUOUS && invocation_owner(invocation) &&
               invocation->command->change) {
        AUTO_JSON json_t *owner = json_pack("{so}", console_parts.picker->resource->key,
                                            json_from_text(invocation_owner(invocation)));
        nav_push(console, details_new(console->api, console->roles, console_parts.picker, owner));
    } else if (err->code == ERROR_AMBIGUOUS) {
        pager_open(&console->pager, invocation->command->name);
        sheet_text(&console->pager.sheet, TONE_WARN, "%s", err->cause);
        sheet_lines(&console->pager.sheet, TONE_PLAIN, err->next ? err->next : "");
    } else {
        notices_add_error(&console->notices, serious ? NOTICE_SERIOUS : NOTICE_RESULT, lead, err);
    }
}

static void done(struct invocation *invocation, const struct error *err)
{
    struct task *task = task_of(invocation);
    struct console *console = task->console;
    if (console->asking == task)
        close_dialog(console);
    if (console->awaited == task) {
        console->awaited = NULL;
        input_drop_held(console);
    }
    if (console->pager.author == task)
        console->pager.author = NULL;
    if (err)
        report_failure(task, err);
}

/* The timeout is long: a person at the console would rather wait than not know the outcome. */
static const struct reporter reporter = {
    confirm, progress, rows, result, done, .retry_timeout = HOUR, .owns_terminal = true};

struct task *task_new(struct console *console, const struct command *command,
                      struct arguments *arguments, json_t *targets)
{
    struct task *task = xcalloc(1, sizeof *task);
    *task = (struct task){{command, *arguments, console->api, console->options->read_only,
                           &reporter, task, .targets = targets},
                          console,
                          .keys_at_answer = console->keys_handled,
                          .next = console->tasks};
    *arguments = (struct arguments){0};
    console->tasks = task;
    return task;
}

void task_start(struct task *task)
{
    struct invocation *invocation = &task->invocation;
    AUTO_ERROR struct error err = {0};
    notices_dismiss(&task->console->notices, NOTICE_RESULT);
    if (!roles_require(task->console->roles, invocation->command->permit, &err)) {
        invocation_finish(invocation, &err);
        input_drop_held(task->console);
        return;
    }
    if (invocation_asks(invocation))
        task->console->awaited = task;
    invocation_start(invocation);
}

void tasks_sweep(struct console *console)
{
    for (struct task **link = &console->tasks; *link;) {
        struct task *task = *link;
        if (!task->invocation.finished) {
            link = &task->next;
            continue;
        }
        *link = task->next;
        invocation_free(&task->invocation);
        free(task->caution);
        free(task->progress);
        free(task);
    }
}

static void abandon_all(void *context)
{
    struct console *console = context;
    for (struct task *task = console->tasks; task; task = task->next) {
        AUTO_ERROR struct error err = {0};
        if (task->invocation.summary) {
            error_set(&err, ERROR_UNCONFIRMED,
                      "done at the portal, but a VM had not confirmed when "
                      "the console closed");
        } else if (!task->invocation.doing) {
            error_set(&err, ERROR_UNREACHABLE,
                      "the portal had not answered when the console closed");
            error_set_next(&err, "Nothing was changed. Run it again when the portal answers.");
        } else {
            error_set(
                &err, ERROR_OUTCOME_UNKNOWN,
                "outcome unknown, because the portal had not answered when the console closed");
            error_set_next(&err, "It may or may not have been done. Look when the portal answers.");
        }
        invocation_finish(&task->invocation, &err);
    }
}

void tasks_finish(struct console *console, struct error *err)
{
    console->exit_error = err;
    struct timer deadline = {.fire = abandon_all, .context = console};
    timer_start(console->api->loop, &deadline, EXIT_TIMEOUT);
    for (struct task *task = console->tasks; task; task = task->next)
        if (invocation_asks(&task->invocation) || task == console->asking
                ? !task->invocation.doing
                : !(task->invocation.command->traits & COMMAND_CHANGES))
            invocation_answer(&task->invocation, false, NULL);
    for (tasks_sweep(console); console->tasks; tasks_sweep(console))
        loop_turn(console->api->loop);
    timer_stop(&deadline);
}
