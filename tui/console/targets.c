/* Keys that run a command, and the rows that they run it on. */
#include "tui/command/change.h"
#include "tui/command/table.h"
#include "tui/console/bindings.h"

char *focus_key(const struct console *console, const struct resource *resource)
{
    AUTO_JSON json_t *focus = nav_focus(console);
    const char *field = screen_field_for(nav_focus_screen(console), resource);
    return xstrdup(field ? json_text(link_row(focus), field) : "");
}

json_t *target_in_focus(struct console *console, const struct resource *resource)
{
    AUTO_JSON json_t *focus = nav_focus(console);
    AUTO_FREE char *key = focus_key(console, resource);
    if (!*key) {
        notices_add(&console->notices, NOTICE_BRIEF, TONE_WARN, "No %s is selected.",
                    kind_in_words(resource->singular));
        input_drop_held(console);
        return NULL;
    }
    return nav_focus_screen(console)->resource == resource
               ? json_pack("[O]", link_row(focus))
               : json_pack("[{ss}]", resource->key, key);
}

/* A warning for the dialog, or NULL, in the two cases where a key may hit an unintended row. */
static char *caution_for(const struct pane *pane, bool on_marks)
{
    const json_t *selected = window_selected(&pane->window);
    if (on_marks && selected && !json_object_get(pane->marks, json_text(selected, "id")))
        return xasprintf("This is for what you marked, and not for the selected %s.",
                         json_text(selected, "name"));
    if (!on_marks && *pane->typed && !pane->window.chosen &&
        pane_only_row(pane, console_parts.primary->resource) < 0)
        return xasprintf("Several %ss match the filter, and this is only the first.",
                         console_parts.primary->noun);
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
    if (pane && nav_focus_screen(console) == console_parts.primary)
        task->caution = caution_for(pane, on_marks);
    task_start(task);
}

void act_on_offer(struct console *console, const struct binding *binding, UNUSED int32_t key)
{
    task_start(task_new(console, command_named(binding->command), &(struct arguments){0},
                        json_incref(json_object_get(console->pager.offers, binding->command))));
}

size_t offer_count(const struct console *console, const char *command)
{
    return json_array_size(json_object_get(console->pager.offers, command));
}
