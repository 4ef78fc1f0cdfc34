#include "tui/users/import_details.h"

#include "base/text.h"

#include <inttypes.h>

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

void describe_plan(struct sheet *sheet, const struct plan *plan, bool suspended, size_t most)
{
    describe_parts(sheet, plan, suspended, most, most);
}

void describe_plan_to_confirm(struct sheet *sheet, const struct plan *plan, size_t most)
{
    const size_t first_line = sheet->count;
    describe_parts(sheet, plan, true, json_array_size(plan->missing), most);
    for (size_t i = 0; i < json_array_size(plan->missing); i++)
        sheet_mark_target(sheet, first_line + i);
}

char *plan_in_a_line(const struct plan *plan, bool suspended)
{
    AUTO_FREE char *added = text_count((int64_t)json_array_size(plan->added));
    AUTO_FREE char *changed = text_count((int64_t)json_array_size(plan->changed));
    AUTO_FREE char *missing = text_count(suspended ? (int64_t)json_array_size(plan->missing) : 0);
    AUTO_FREE char *unchanged = text_count(plan->unchanged);
    return xasprintf("%s added, %s changed, %s suspended, %s unchanged", added, changed, missing,
                     unchanged);
}
