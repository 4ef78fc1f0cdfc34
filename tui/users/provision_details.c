#include "tui/users/provision_details.h"

#include "base/clock.h"
#include "base/text.h"

static const struct look {
    const char *status;
    const char *sign;
    enum tone tone;
} looks[] = {{"done", "✓", TONE_GOOD},
             {"running", "◌", TONE_WARN},
             {"failed", "✗", TONE_BAD},
             {"planned", "·", TONE_PLAIN}};

static bool has_status(const json_t *row, const char *status)
{
    return text_equal(json_text(row, "status"), status);
}

static const struct look *look_of(const json_t *step)
{
    const struct look *look = looks;
    while (look < looks + COUNT(looks) - 1 && !has_status(step, look->status))
        look++;
    return look;
}

static void describe_steps(struct sheet *sheet, const json_t *run)
{
    size_t i = 0;
    const json_t *step = NULL;
    json_array_foreach (json_object_get(run, "steps"), i, step) {
        sheet_fact(sheet, json_text(step, "title"), look_of(step)->tone, "%s %s",
                   look_of(step)->sign, json_text(step, "action"));
        if (*json_text(step, "note"))
            sheet_fact(sheet, "", TONE_WARN, "! %s", json_text(step, "note"));
        if (!text_equal(json_text(step, "step"), json_text(run, "step")) ||
            !*json_text(run, "error"))
            continue;
        sheet_fact(sheet, "", look_of(step)->tone, "%s%s.",
                   has_status(step, "failed") ? "" : "Trying again. ", json_text(run, "error"));
        sheet_fact(sheet, "", TONE_STRONG, "%s", json_text(run, "fix"));
    }
}

void describe_provisioning(struct sheet *sheet, const json_t *run, UNUSED int64_t now)
{
    describe_steps(sheet, run);
    if (has_status(run, "failed") || has_status(run, "running"))
        return;
    sheet_gap(sheet);
    size_t i = 0;
    const json_t *task = NULL;
    json_array_foreach (json_object_get(run, "by_hand"), i, task)
        sheet_fact(sheet, i ? "" : "By hand", TONE_STRONG, "%s", json_string_value(task));
}

void describe_unfinished_provisioning(struct sheet *sheet, const json_t *run, UNUSED int64_t now)
{
    if (!has_status(run, "failed") && !has_status(run, "running"))
        return;
    sheet_heading(sheet, "Provisioning");
    describe_steps(sheet, run);
}

void describe_sources(struct sheet *sheet, const json_t *sources, int64_t now)
{
    size_t i = 0;
    const json_t *source = NULL;
    json_array_foreach (sources, i, source) {
        const int64_t success = json_time(source, "last_success");
        const char *error = json_text(source, "error");
        if (i == 0)
            sheet_heading(sheet, "Google Cloud");
        sheet_fact(sheet, json_text(source, "title"),
                   *error    ? TONE_BAD
                   : success ? TONE_GOOD
                             : TONE_QUIET,
                   "%s %s%s",
                   *error    ? "✗"
                   : success ? "✓"
                             : "·",
                   success ? "last success " : "no success yet",
                   success ? clock_relative(LESSER(success, now), now).text : "");
        sheet_fact(sheet, "", TONE_BAD, "%s", error);
    }
}

bool sources_have_error(const json_t *sources)
{
    for (size_t i = 0; i < json_array_size(sources); i++)
        if (*json_text(json_array_get(sources, i), "error"))
            return true;
    return false;
}
