#include "tui/console/bindings.h"

#include "base/text.h"
#include "tui/command/table.h"

#include <stdlib.h>
#include <string.h>

enum {
    ALWAYS_IN_FOOTER = 2, /* help, and the way out */
    FOOTER_SPACING = 2,
};

const struct binding *bindings_all(void)
{
    static struct binding *all;
    if (all)
        return all;
    size_t count = 0;
    for (const struct binding *const *table = key_tables; *table; table++) {
        for (const struct binding *binding = *table; binding->run; binding++) {
            all = xreallocarray(all, count + 2, sizeof *all);
            all[count++] = *binding;
            all[count] = (struct binding){.run = NULL};
        }
    }
    return all;
}

static bool is_in_place(const struct console *console, const struct binding *binding)
{
    return binding->places & (console->pager.title ? IN_PAGER : console->pane ? IN_LIST : IN_PAGE);
}

static bool reaches(const struct console *console, const struct binding *binding)
{
    if (binding->reach == REACH_ANY)
        return true;
    const struct resource *resource = command_named(binding->command)->resource;
    const struct screen *screen = nav_focus_screen(console);
    return binding->reach == REACH_OWN ? screen->resource == resource
                                       : screen_field_for(screen, resource) != NULL;
}

static bool is_here(const struct console *console, const struct binding *binding)
{
    return is_in_place(console, binding) && reaches(console, binding) &&
           (!binding->applies || binding->applies(console));
}

static bool has_key(const struct binding *binding, int32_t key)
{
    for (size_t i = 0; i < COUNT(binding->keys); i++)
        if (binding->keys[i] == key)
            return true;
    return false;
}

static bool is_allowed(const struct console *console, const struct binding *binding)
{
    return roles_permit(console->roles, binding->permit) &&
           (!binding->command || console_may_run(console, command_named(binding->command)));
}

const struct binding *binding_find(const struct console *console, int32_t key)
{
    for (const struct binding *binding = bindings_all(); binding->run; binding++)
        if (has_key(binding, key) && is_here(console, binding))
            return binding;
    return NULL;
}

enum dependence binding_dependence(const struct console *console, int32_t key)
{
    enum dependence most = ON_NOTHING;
    for (const struct binding *binding = bindings_all(); binding->run; binding++)
        if (has_key(binding, key) && is_in_place(console, binding))
            most = GREATER(most, binding->dependence);
    return most;
}

static bool in_footer(const struct console *console, const struct binding *binding)
{
    if (!binding->footer || !is_allowed(console, binding) || !is_here(console, binding))
        return false;
    const struct binding *first = binding_find(console, binding->keys[0]);
    if (first != binding && first->footer)
        return false;
    if (binding->reach == REACH_ANY ||
        (console->pane && json_object_size(console->pane->marks) > 0))
        return true;
    AUTO_FREE char *key = focus_key(console, command_named(binding->command)->resource);
    return *key;
}

static int width_in_footer(const struct binding *binding)
{
    return text_width(binding->label) + 1 + text_width(binding->footer) + FOOTER_SPACING;
}

void bindings_draw_footer(struct console *console, struct area line)
{
    const struct binding *bindings = bindings_all();
    size_t binding_count = 0;
    while (bindings[binding_count].run)
        binding_count++;
    const struct binding **shown = xcalloc(binding_count + 1, sizeof(const struct binding *));
    size_t count = 0;
    int width = -FOOTER_SPACING + 1;
    for (size_t i = 0; i < binding_count; i++)
        if (in_footer(console, &bindings[i]))
            width += width_in_footer(shown[count++] = &bindings[i]);
    for (; width > line.width && count > ALWAYS_IN_FOOTER; count--) {
        const struct binding **dropped = &shown[count - ALWAYS_IN_FOOTER - 1];
        width -= width_in_footer(*dropped);
        memmove(dropped, dropped + 1, ALWAYS_IN_FOOTER * sizeof(const struct binding *));
    }

    area_take_left(&line, 1);
    for (size_t i = 0; i < count; i++) {
        const struct area from = line;
        draw_text(&line, STYLE(TONE_ACCENT, .bold = true), shown[i]->label);
        draw_format(&line, STYLE(TONE_PLAIN), " %s", shown[i]->footer);
        click_targets_add(&console->click_targets, from, line.x, CLICK_KEY, shown[i]->keys[0]);
        area_take_left(&line, FOOTER_SPACING);
    }
    free(shown);
}

static void describe_filters(struct sheet *sheet, const struct screen *screen)
{
    AUTO_FREE char *fields = resource_field_names(screen->resource, FIELD_FILTERS);
    sheet_heading(sheet, "Filters");
    sheet_fact(sheet, "maria mbp", TONE_PLAIN,
               "every word must match, whatever its case or accents");
    sheet_fact(sheet, "\"two words\"", TONE_PLAIN, "together");
    sheet_fact(sheet, "!word", TONE_PLAIN, "must not match");
    sheet_fact(sheet, "field:a,b", TONE_PLAIN, "that field has a or b; field:=a is exactly a");
    sheet_fact(sheet, screen == console_parts.search ? "In a search" : "On this screen", TONE_PLAIN,
               "%s", screen->examples);
    sheet_fact(sheet, "", TONE_QUIET, "%s", fields);
}

void bindings_show_help(struct console *console)
{
    pager_open(&console->pager, "Help");
    struct sheet *sheet = &console->pager.sheet;
    sheet->label_tone = TONE_STRONG;
    sheet_heading(sheet, "Keys");
    for (const struct binding *binding = bindings_all(); binding->run; binding++)
        if (binding->help && is_allowed(console, binding))
            sheet_fact(sheet, binding->label, TONE_PLAIN, "%s", binding->help);
    describe_filters(sheet, console->pane ? console->view->screen : console_parts.search);
    sheet_heading(sheet, "Commands");
    for (const struct command *const *each = commands_all(); *each; each++) {
        const struct command *command = *each;
        AUTO_FREE char *usage =
            xasprintf(":%s %.*s", command->name, (int)strcspn(command->usage, " "), command->usage);
        if (console_may_run(console, command))
            sheet_fact(sheet, usage, TONE_PLAIN, "%s", command->summary);
    }
}
