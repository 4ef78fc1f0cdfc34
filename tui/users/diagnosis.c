/* Why a person cannot connect, laid out for someone who has them on the phone. */
#include "base/buf.h"
#include "base/text.h"
#include "tui/command/describe.h"

static const struct look {
    const char *status;
    const char *sign;
    enum tone tone;
} looks[] = {{"ok", "✓", TONE_GOOD},
             {"note", "!", TONE_WARN},
             {"broken", "✗", TONE_BAD},
             {"not_checked", "·", TONE_QUIET}};

static const struct look *look_of(const json_t *link)
{
    const struct look *look = looks;
    while (look < looks + COUNT(looks) - 1 && !text_equal(look->status, json_text(link, "status")))
        look++;
    return look;
}

static void describe_advice(struct sheet *sheet, const json_t *diagnosis)
{
    AUTO_BUF struct buf others = {0};
    size_t i = 0;
    const json_t *other = NULL;
    json_array_foreach (json_object_get(diagnosis, "other_devices"), i, other)
        buf_printf(&others, "%s%s (%s)", i ? ", " : "", json_text(other, "name"),
                   json_text(other, "status"));
    sheet_fact(sheet, "Say", TONE_STRONG, "“%s”", json_text(diagnosis, "say"));
    sheet_fact(sheet, "Do", TONE_PLAIN, "%s", json_text(diagnosis, "fix"));
    if (others.length)
        sheet_fact(sheet, "Also has", TONE_QUIET,
                   "%s. To ask about one, press d on it, or add --device.", buf_text(&others));
}

void describe_diagnosis(struct sheet *sheet, const json_t *diagnosis, UNUSED int64_t now)
{
    const bool fine = text_equal(json_text(diagnosis, "status"), "ok");
    sheet_text(sheet, fine ? TONE_GOOD : TONE_BAD,
               fine ? "Nothing stops %s from connecting." : "%s has a broken link.",
               json_text(diagnosis, "email"));
    sheet_gap(sheet);
    size_t i = 0;
    const json_t *link = NULL;
    json_array_foreach (json_object_get(diagnosis, "links"), i, link) {
        const struct look *look = look_of(link);
        sheet_fact(sheet, json_text(link, "title"), look->tone, "%s %s", look->sign,
                   *json_text(link, "finding") ? json_text(link, "finding") : "not checked");
    }
    sheet_gap(sheet);
    describe_advice(sheet, diagnosis);
}

void describe_diagnosis_briefly(struct sheet *sheet, const json_t *diagnosis, UNUSED int64_t now)
{
    const json_t *links = json_object_get(diagnosis, "links");
    const bool fine = text_equal(json_text(diagnosis, "status"), "ok");
    AUTO_BUF struct buf chain = {0};
    size_t i = 0;
    const json_t *link = NULL;
    json_array_foreach (links, i, link)
        if (*json_text(link, "finding"))
            buf_printf(&chain, "%s%s%s", i ? " " : "", look_of(link)->sign,
                       json_text(link, "title"));
    sheet_text(sheet, fine ? TONE_GOOD : TONE_QUIET, "%s", buf_text(&chain));
    json_array_foreach (links, i, link)
        if (look_of(link)->tone == TONE_WARN || look_of(link)->tone == TONE_BAD ||
            (fine && i + 1 == json_array_size(links)))
            sheet_fact(sheet, json_text(link, "title"), look_of(link)->tone, "%s",
                       json_text(link, "finding"));
    if (!fine)
        describe_advice(sheet, diagnosis);
    sheet_gap(sheet);
}
