#include "widgets/dialog.h"

#include "base/text.h"
#include "widgets/prompt.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    WIDTH = 78,
    FIELD_MAX_BYTES = 400,
    FIELD_ROWS = 3,
    LABEL_WIDTH = 22,
    PAST_THE_END = 1 << 24, /* drawing brings it back to the last rows */
};

void dialog_open(struct dialog *dialog, const char *title, const char *verb, enum tone tone,
                 const char *reason)
{
    *dialog = (struct dialog){xstrdup(title), xstrdup(verb), tone, .reason_untouched = true};
    buf_add(&dialog->reason, reason);
}

void dialog_close(struct dialog *dialog)
{
    free(dialog->title);
    free(dialog->verb);
    sheet_free(&dialog->body);
    buf_free(&dialog->answer);
    buf_free(&dialog->reason);
    *dialog = (struct dialog){0};
}

static void erase_character(struct buf *field)
{
    size_t length = field->length;
    while (length > 0 && ((unsigned char)field->data[--length] & 0xc0) == 0x80)
        continue;
    buf_truncate(field, length);
}

static void edit(struct dialog *dialog, const struct key *key)
{
    struct buf *field = dialog->on_reason ? &dialog->reason : &dialog->answer;
    AUTO_BUF struct buf typed = {0};
    if (key->code == PRESS_PASTE && !dialog->on_reason)
        dialog->complaint = "A paste cannot confirm. Type it.";
    else if (key->code == PRESS_PASTE)
        buf_add(&typed, key->pasted);
    else if (key_is_printable(key->code))
        text_add_character(&typed, key->code);
    else if (key->code == PRESS_BACKSPACE)
        erase_character(field);
    else if (key->code == CONTROL('U') || key->code == CONTROL('W'))
        buf_truncate(field, 0);

    if (dialog->on_reason && dialog->reason_untouched && typed.length)
        buf_truncate(field, 0);
    dialog->reason_untouched &= !dialog->on_reason;
    if (field->length + typed.length <= FIELD_MAX_BYTES)
        buf_add(field, buf_text(&typed));
    else
        dialog->complaint = "That is too long.";
}

static size_t count_targets(const struct sheet *body)
{
    size_t count = 0;
    for (size_t i = 0; i < body->count; i++)
        count += body->lines[i].is_target;
    return count;
}

/* What has to be typed. The caller frees it. */
static char *expected_answer(const struct dialog *dialog)
{
    const size_t count = count_targets(&dialog->body);
    return count > 1 ? xasprintf("%zu", count) : xstrdup("yes");
}

static enum dialog_result submit(struct dialog *dialog)
{
    if (dialog->on_reason) {
        dialog->on_reason = false;
        return DIALOG_OPEN;
    }
    AUTO_FREE char *expected = expected_answer(dialog);
    if (strcasecmp(buf_text(&dialog->answer), expected) == 0)
        return DIALOG_CONFIRMED;
    if (strcasecmp(buf_text(&dialog->answer), "no") == 0)
        return DIALOG_CANCELLED;
    buf_truncate(&dialog->answer, 0);
    dialog->complaint = count_targets(&dialog->body) > 1
                            ? "Nothing was done. Type how many are listed, or press Esc."
                            : "Nothing was done. Type the word yes, or press Esc.";
    return DIALOG_OPEN;
}

enum dialog_result dialog_key(struct dialog *dialog, const struct key *key)
{
    dialog->complaint = NULL;
    switch (key->code) {
    case PRESS_ESCAPE:
    case CONTROL('C'):
        return DIALOG_CANCELLED;
    case PRESS_ENTER:
        return submit(dialog);
    case PRESS_TAB:
    case PRESS_BACK_TAB:
        dialog->on_reason = !dialog->on_reason;
        break;
    case PRESS_UP:
    case PRESS_PAGE_UP:
        dialog->scroll -= key->code == PRESS_UP ? 1 : 10;
        break;
    case PRESS_HOME:
    case PRESS_END:
        dialog->scroll = key->code == PRESS_HOME ? 0 : PAST_THE_END;
        break;
    case PRESS_WHEEL_UP:
    case PRESS_WHEEL_DOWN:
        dialog->scroll += key->code == PRESS_WHEEL_UP ? -1 : 1;
        break;
    case PRESS_DOWN:
    case PRESS_PAGE_DOWN:
        dialog->scroll += key->code == PRESS_DOWN ? 1 : 10;
        break;
    default:
        edit(dialog, key);
    }
    return DIALOG_OPEN;
}

static void draw_field(struct area line, const char *label, const struct buf *text, bool focused)
{
    struct area label_area =
        area_take_left(&line, LESSER(GREATER(LABEL_WIDTH, text_width(label) + 1), line.width / 2));
    draw_text(&label_area, STYLE(focused ? TONE_STRONG : TONE_QUIET), label);
    if (!focused) {
        draw_text(&line, STYLE(TONE_PLAIN), buf_text(text));
        return;
    }
    const struct style style = STYLE(TONE_STRONG, .underline = true);
    draw_fill(line, STYLE(TONE_QUIET, .underline = true));
    draw_edited(line, style, buf_text(text), text->length);
}

/* For a body that does not fit: which part of it is in the `shown` rows. `starts` is from
 * sheet_rows. */
static void draw_position(const struct dialog *dialog, const int *starts, int shown,
                          struct area line)
{
    const struct sheet *body = &dialog->body;
    if (starts[body->count] <= shown)
        return;
    size_t above = 0;
    size_t seen = 0;
    for (size_t i = 0; i < body->count && starts[i] < dialog->scroll + shown; i++) {
        above += body->lines[i].is_target && starts[i] < dialog->scroll;
        seen += body->lines[i].is_target;
    }
    if (seen > above && count_targets(body) > 1)
        draw_format(&line, STYLE(TONE_WARN), "Showing %zu to %zu of %zu. ", above + 1, seen,
                    count_targets(body));
    else
        draw_text(&line, STYLE(TONE_WARN), "There is more. ");
    draw_text(&line, STYLE(TONE_QUIET), "Scroll with ↑ ↓ PgUp PgDn Home End.");
}

void dialog_draw(struct dialog *dialog, struct area screen)
{
    const int width = LESSER(WIDTH, screen.width);
    int *starts = sheet_rows(&dialog->body, width - 4);
    const int height = LESSER(starts[dialog->body.count] + FIELD_ROWS + 3, screen.height);
    const struct area box = {screen.y + (screen.height - height) / 3,
                             screen.x + (screen.width - width) / 2, height, width};
    if (screen.width - width < 8) /* slivers of the rows beside it would only be noise */
        draw_fill((struct area){box.y, screen.x, height, screen.width}, STYLE(TONE_PLAIN));
    struct area inside = draw_box(box, dialog->tone, dialog->title);

    struct area hint = area_take_bottom(&inside, inside.height > FIELD_ROWS);
    if (dialog->complaint)
        draw_text(&hint, STYLE(TONE_WARN, .bold = true), dialog->complaint);
    else
        draw_format(&hint, STYLE(TONE_QUIET), "Enter %s   Tab %s   Esc cancel",
                    dialog->on_reason ? "done" : "confirm",
                    dialog->on_reason ? "back" : "edit the reason");
    AUTO_FREE char *expected = expected_answer(dialog);
    AUTO_FREE char *question = xasprintf("Type %s to %s", expected, dialog->verb);
    draw_field(area_take_bottom(&inside, 1), question, &dialog->answer, !dialog->on_reason);
    draw_field(area_take_bottom(&inside, 1), "Reason", &dialog->reason, dialog->on_reason);
    const struct area position = area_take_bottom(&inside, inside.height > 1);
    sheet_draw(&dialog->body, inside, &dialog->scroll);
    draw_position(dialog, starts, inside.height, position);
    free(starts);
}
