/* Driving an import or its undo, step by step, up to the one commit in which it takes effect. */
#include "base/text.h"
#include "tui/spend/spend.h"
#include "widgets/plot.h"

#include <stdlib.h>

#define STEP_TIMEOUT MINUTE
#define WAIT_FOR_OTHERS (SECOND / 4)

struct settling {
    char *path;
    json_t *body;
    json_t *warnings;
};

static void release(void *state)
{
    struct settling *settling = state;
    free(settling->path);
    json_decref(settling->body);
    json_decref(settling->warnings);
    free(settling);
}

void show_progress(struct invocation *invocation, const char *doing, int percent)
{
    AUTO_FREE char *gauge = plot_gauge(percent, 30);
    AUTO_FREE char *text =
        percent < 0 ? xstrdup(doing) : xasprintf("%s %3d%%  %s", gauge, percent, doing);
    const struct reporter *reporter = invocation->reporter;
    (reporter->meter ? reporter->meter : reporter->progress)(invocation, text);
}

static char *summarise(const json_t *import)
{
    const char *status = json_text(import, "status");
    const int64_t count = json_number(import, "rows");
    AUTO_FREE char *rows = text_count(count);
    if (text_equal(status, "undone"))
        return xasprintf("Undid %s.", json_text(import, "id"));
    if (text_equal(status, "dry_run"))
        return xasprintf("Nothing was changed. Importing the %s row%s would give:", rows,
                         text_plural(count));
    return xasprintf("Imported %s row%s. To take that back: spend undo %s", rows,
                     text_plural(count), json_text(import, "id"));
}

static void show_outcome(struct invocation *invocation, json_t *import)
{
    const struct settling *settling = invocation->state;
    size_t i = 0;
    const json_t *entry = NULL;
    json_array_foreach (json_object_get(import, "changes"), i, entry)
        if (json_number(entry, "left_out_rows"))
            json_array_append_new(
                settling->warnings,
                json_sprintf("in %s some rows were left out, because an earlier import has their "
                             "days in a sum, or has more such rows. Undo it to use these.",
                             json_text(entry, "month")));

    AUTO_SHEET struct sheet sheet = {0};
    describe_import_changes(&sheet, import);
    json_array_foreach (settling->warnings, i, entry) {
        AUTO_FREE char *warning = xasprintf("warning: %s", json_string_value(entry));
        if (invocation->reporter->owns_terminal)
            sheet_text(&sheet, TONE_WARN, "%s", warning);
        else
            invocation->reporter->progress(invocation, warning);
    }
    json_object_del(import, "done");
    json_object_set(import, "warnings", settling->warnings);
    AUTO_FREE char *summary = summarise(import);
    invocation_succeed(
        invocation, &(struct outcome){&spend_imports_resource, import, &sheet, .summary = summary});
}

static void take_step(struct invocation *invocation);

static void on_step(struct invocation *invocation, json_t *reply)
{
    if (json_flag(reply, "done")) {
        show_outcome(invocation, reply);
        return;
    }
    const bool waiting = json_flag(reply, "waiting");
    show_progress(invocation, waiting ? "waiting for another import" : "adding up",
                  (int)json_number(reply, "percent"));
    invocation_later(invocation, waiting ? WAIT_FOR_OTHERS : 0, take_step);
}

static void take_step(struct invocation *invocation)
{
    const struct settling *settling = invocation->state;
    invocation_send(invocation,
                    (struct api_request){settling->path, settling->body, API_CHANGES_ONCE,
                                         .timeout = STEP_TIMEOUT},
                    on_step);
}

static void begin(struct invocation *invocation, struct settling settling)
{
    if (invocation->state)
        invocation->release_state(invocation->state);
    *(struct settling *)invocation_new_state(invocation, sizeof settling, release) = settling;
    take_step(invocation);
}

void settle_import(struct invocation *invocation, const char *id, json_t *warnings)
{
    begin(invocation,
          (struct settling){api_path("spend/imports", id, "/settle"), json_object(), warnings});
}

static void on_confirmed(struct invocation *invocation, const char *reason)
{
    begin(invocation,
          (struct settling){api_path("spend/imports", invocation_operand(invocation), "/undo"),
                            .body = json_pack("{so}", "reason", json_from_text(reason))});
}

static void on_found(struct invocation *invocation, json_t *import)
{
    AUTO_FREE char *files = json_display(json_object_get(import, "files"));
    AUTO_FREE char *title = xasprintf("Undo import %s?", json_text(import, "id"));
    if (text_equal(json_text(import, "status"), "undone")) {
        invocation_succeed(invocation, &(struct outcome){&spend_imports_resource, import,
                                                         .summary = "It is already undone."});
        return;
    }
    AUTO_SHEET struct sheet sheet = {0};
    sheet_fact(&sheet, "Files", TONE_STRONG, "%s", files);
    sheet_fact(&sheet, "Imported", TONE_PLAIN, "%s by %s",
               clock_local(json_time(import, "time")).text, json_text(import, "actor"));
    describe_import_changes(&sheet, import);
    sheet_text(&sheet, TONE_PLAIN,
               "Its rows stop counting, and those that it replaced count again.");
    invocation_confirm(invocation, &(struct confirmation){title, "undo", TONE_WARN, &sheet, ""},
                       on_confirmed);
}

static void run_spend_undo(struct invocation *invocation)
{
    AUTO_FREE char *path = api_path("spend/imports", invocation_operand(invocation), "");
    invocation_send(invocation, (struct api_request){.path = path}, on_found);
}

const struct command spend_undo_command = {"spend undo",
                                           "IMPORT",
                                           "take an import back",
                                           run_spend_undo,
                                           TAKES_ONE,
                                           NULL,
                                           PERMIT_IMPORT_SPEND,
                                           COMMAND_CHANGES | COMMAND_ASKS,
                                           .options = OPTIONS(&option_reason, &option_yes)};
