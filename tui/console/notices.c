#include "tui/console/notices.h"

#include "base/clock.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define RESULT_SHOWN (12 * SECOND)

static void remove_at(struct notices *notices, size_t index)
{
    free(notices->items[index].text);
    notices->count--;
    memmove(&notices->items[index], &notices->items[index + 1],
            (notices->count - index) * sizeof notices->items[0]);
}

void notices_dismiss(struct notices *notices, enum notice_life life)
{
    for (size_t i = notices->count; i > 0; i--)
        if (notices->items[i - 1].life <= life)
            remove_at(notices, i - 1);
    if (life == NOTICE_SERIOUS)
        notices->pushed_out = 0;
}

void notices_add(struct notices *notices, enum notice_life life, enum tone tone, const char *format,
                 ...)
{
    notices_dismiss(notices, LESSER(life, NOTICE_RESULT));
    if (notices->count == COUNT(notices->items)) {
        notices->pushed_out += notices->items[0].life == NOTICE_SERIOUS;
        remove_at(notices, 0);
    }
    va_list arguments;
    va_start(arguments, format);
    notices->items[notices->count++] =
        (struct notice){xvasprintf(format, arguments), tone, life, clock_steady()};
    va_end(arguments);
}

void notices_add_error(struct notices *notices, enum notice_life life, const char *lead,
                       const struct error *err)
{
    AUTO_FREE char *sentence = error_sentence(err);
    for (char *c = strchr(sentence, '\n'); c; c = strchr(c, '\n'))
        *c = ' ';
    notices_add(notices, life, TONE_BAD, "✗ %s%s", lead, sentence);
}

void notices_describe(struct notices *notices, struct sheet *sheet)
{
    if (notices->pushed_out)
        sheet_text(sheet, TONE_BAD, "✗ No room for %zu earlier failure%s.", notices->pushed_out,
                   text_plural((int64_t)notices->pushed_out));
    for (size_t i = 0; i < notices->count;) {
        const struct notice *notice = &notices->items[i];
        if (notice->life == NOTICE_RESULT && clock_steady() - notice->since > RESULT_SHOWN) {
            remove_at(notices, i);
            continue;
        }
        sheet_text(sheet, notice->tone, "%s%s", notice->text,
                   notice->life == NOTICE_SERIOUS ? " (Esc dismisses this.)" : "");
        i++;
    }
}
