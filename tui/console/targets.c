/* Keys that run a command, and the rows that they run it on. */
#include "tui/command/change.h"
#include "tui/command/handlers.h"
#include "tui/command/link.h"
#include "tui/command/table.h"
#include "tui/console/actions.h"

char *focus_key(const struct console *console, const struct resource *resource)
{
    AUTO_JSON json_t *focus = trail_focus(console);
    const char *field = screen_field_for(trail_focus_screen(console), resource);
    return xstrdup(field ? json_text(link_row(focus), field) : "");
}

/* A list of the one row, whole if it is the one in focus. NULL, and a word about it, if there is
 * none. */
static json_t *target_in_focus(struct console *console, const struct resource *resource)
{
    AUTO_JSON json_t *focus = trail_focus(console);
    AUTO_FREE char *key = focus_key(console, resource);
    if (!*key) {
        notices_add(&console->notices, NOTICE_BRIEF, TONE_WARN, "No %s is selected.",
                    kind_in_words(resource->singular));
        input_drop_held(console);
        return NULL;
    }
    return trail_focus_screen(console)->resource == resource
               ? json_pack("[O]", link_row(focus))
               : json_pack("[{ss}]", resource->key, key);
}

/* The two ways to act on a laptop other than the one in mind. */
static char *caution_for(const struct pane *pane, bool on_marks)
{
    const json_t *selected = window_selected(&pane->window);
    if (on_marks && selected && !json_object_get(pane->marks, json_text(selected, "id")))
        return xasprintf("This is for what you marked, and not for the selected %s.",
                         json_text(selected, "name"));
    if (!on_marks && *pane->typed && !pane->window.chosen &&
        pane_only_row(pane, &devices_resource) < 0)
        return xstrdup("Several laptops match the filter, and this is only the first.");
    return NULL;
}

void act_on_selection(struct console *console, const struct binding *binding, UNUSED int32_t key)
{
    struct pane *pane = console->pane;
    const struct command *command = command_named(binding->command);
    const bool on_marks =
        pane && json_object_size(pane->marks) > 0 && command->operands == TAKES_MANY;
    json_t *targets =
        on_marks ? pane_marked_rows(pane) : target_in_focus(console, command->resource);
    if (!targets)
        return;
    struct task *task = task_new(console, command, &(struct arguments){0}, targets);
    task->marks_of = on_marks ? pane : NULL;
    if (pane && trail_focus_screen(console) == &devices_screen)
        task->caution = caution_for(pane, on_marks);
    task_start(task);
}

/* A person among the targets stands for their only laptop. */
static void run_since(struct console *console, const struct question *question, const char *answer)
{
    const char *owner = json_text(json_array_get(question->targets, 0), users_resource.key);
    struct arguments arguments = {0};
    if (*answer)
        arguments_set(&arguments, &option_since, answer);
    if (*owner)
        arguments_set(&arguments, &option_owner, owner);
    task_start(task_new(console, question->command, &arguments,
                        *owner ? NULL : json_incref(question->targets)));
}

void act_since(struct console *console, const struct binding *binding, UNUSED int32_t key)
{
    const struct command *command = command_named(binding->command);
    const bool on_person = trail_focus_screen(console) == &users_screen;
    json_t *targets =
        console->reader.title
            ? json_incref(json_object_get(console->reader.offers, binding->command))
            : target_in_focus(console, on_person ? &users_resource : command->resource);
    if (targets)
        input_ask(console,
                  (struct question){
                      xstrdup("Since when? "),
                      "Such as 14:00, 90m or 2026-03-01. Enter alone is " TIMELINE_USUAL_SPAN ".",
                      command, targets, run_since},
                  "");
}

void act_diagnose(struct console *console, const struct binding *binding, UNUSED int32_t key)
{
    const struct command *command = command_named(binding->command);
    AUTO_FREE char *laptop = trail_focus_screen(console) == &enrollments_screen
                                 ? xstrdup("")
                                 : focus_key(console, &devices_resource);
    json_t *targets = target_in_focus(console, command->resource);
    struct arguments arguments = {0};
    if (targets && *laptop)
        arguments_set(&arguments, &option_device, laptop);
    if (targets)
        task_start(task_new(console, command, &arguments, targets));
}

void act_on_owner(struct console *console, const struct binding *binding, UNUSED int32_t key)
{
    const struct view *view = console->view;
    AUTO_JSON json_t *person =
        view->screen == &choice_screen ? view->kind->subject(view) : trail_focus(console);
    if (!person) {
        notices_add(&console->notices, NOTICE_BRIEF, TONE_WARN, "No person is selected.");
        return;
    }
    struct arguments arguments = {0};
    arguments_set(&arguments, &option_owner, json_text(link_row(person), "email"));
    task_start(task_new(console, command_named(binding->command), &arguments, NULL));
}

void act_on_offer(struct console *console, const struct binding *binding, UNUSED int32_t key)
{
    task_start(task_new(console, command_named(binding->command), &(struct arguments){0},
                        json_incref(json_object_get(console->reader.offers, binding->command))));
}
