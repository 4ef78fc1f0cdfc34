/* Runs the real demo in a terminal emulator, and draws two of its screens as docs/console.svg. */
#include "base/file.h"
#include "base/net/page.h"
#include "base/text.h"
#include "tests/support/console.h"

#include <string.h>

enum {
    COLUMNS = 100,
    ROWS = 27,
    CELL_WIDTH = 9,
    CELL_HEIGHT = 19,
    MARGIN = 10,
    FRAME_WIDTH = COLUMNS * CELL_WIDTH + 2 * MARGIN,
    FRAME_HEIGHT = ROWS * CELL_HEIGHT + 2 * MARGIN,
    PAGE_COLOUR = 0x16181d,
    TEXT_COLOUR = 0xd8dee9,
};

struct look {
    int ink, paper;
    bool bold, underline;
    bool alone; /* not ASCII, so another font may draw it, at another width */
};

static int rgb_of(const VTermScreen *screen, VTermColor colour, int usual)
{
    if (VTERM_COLOR_IS_DEFAULT_FG(&colour) || VTERM_COLOR_IS_DEFAULT_BG(&colour))
        return usual;
    /* xterm's colour cube, which is lighter than the emulator's. */
    static const int levels[] = {0, 95, 135, 175, 215, 255};
    const int cube = VTERM_COLOR_IS_INDEXED(&colour) ? colour.indexed.idx - 16 : -1;
    if (cube >= 0 && cube < 6 * 6 * 6)
        return levels[cube / 36] << 16 | levels[cube / 6 % 6] << 8 | levels[cube % 6];
    vterm_screen_convert_color_to_rgb(screen, &colour);
    return colour.rgb.red << 16 | colour.rgb.green << 8 | colour.rgb.blue;
}

/* Adds the cell's text, and returns its look. */
static struct look read_cell(const VTermScreen *screen, VTermPos *at, struct buf *text)
{
    VTermScreenCell cell;
    vterm_screen_get_cell(screen, *at, &cell);
    text_add_character(text, cell.chars[0] ? (int32_t)cell.chars[0] : ' ');
    at->col += cell.width;
    return (struct look){rgb_of(screen, cell.fg, TEXT_COLOUR), rgb_of(screen, cell.bg, PAGE_COLOUR),
                         cell.attrs.bold, cell.attrs.underline,
                         .alone = cell.chars[0] >= 0x80 && cell.chars[0] != L'─'};
}

static bool runs_on(struct look a, struct look b)
{
    return a.ink == b.ink && a.paper == b.paper && a.bold == b.bold && a.underline == b.underline &&
           !a.alone && !b.alone;
}

/* Draws the cells that look alike from that one on, and steps past them. */
static void draw_run(struct buf *svg, const VTermScreen *screen, VTermPos *at, int top)
{
    const int x = MARGIN + at->col * CELL_WIDTH;
    const int y = top + MARGIN + at->row * CELL_HEIGHT;
    AUTO_BUF struct buf text = {0};
    const struct look look = read_cell(screen, at, &text);
    for (VTermPos next = *at; next.col < COLUMNS; *at = next) {
        const size_t length = text.length;
        if (!runs_on(look, read_cell(screen, &next, &text))) {
            buf_truncate(&text, length);
            break;
        }
    }
    const int width = MARGIN + at->col * CELL_WIDTH - x;
    if (look.paper != PAGE_COLOUR)
        buf_printf(svg, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"#%06x\"/>", x, y,
                   width + 1, CELL_HEIGHT, look.paper);
    if (strspn(text.data, " ") == text.length && !look.underline)
        return;
    buf_printf(svg, "<text x=\"%d\" y=\"%d\" textLength=\"%d\" fill=\"#%06x\"%s%s>", x,
               y + CELL_HEIGHT - 5, width, look.ink, look.bold ? " font-weight=\"bold\"" : "",
               look.underline ? " text-decoration=\"underline\"" : "");
    markup_add(svg, text.data);
    buf_add(svg, "</text>");
}

static void draw_screen(struct buf *svg, const struct terminal *console, int top)
{
    buf_printf(svg, "<rect y=\"%d\" width=\"%d\" height=\"%d\" rx=\"6\" fill=\"#%06x\"/>\n", top,
               FRAME_WIDTH, FRAME_HEIGHT, PAGE_COLOUR);
    for (int row = 0; row < ROWS; row++) {
        for (VTermPos at = {row, 0}; at.col < COLUMNS;)
            draw_run(svg, terminal_screen(console), &at, top);
        buf_add(svg, "\n");
    }
}

static void the_overview_and_a_revoke(UNUSED void **state)
{
    AUTO_BUF struct buf svg = {0};
    buf_printf(&svg,
               "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" "
               "xml:space=\"preserve\" font-size=\"15\" "
               "font-family=\"'DejaVu Sans Mono', Menlo, Consolas, monospace\" "
               "style=\"white-space: pre\">\n",
               FRAME_WIDTH, 2 * FRAME_HEIGHT + MARGIN);
    AUTO_TERMINAL struct terminal *console =
        console_open((struct seat){NULL, WORDS("demo"), COLUMNS, .rows = ROWS});
    WATCH_UNTIL(console, strstr(terminal_row_with(console, "Open SSH sessions"), "▇") &&
                             strstr(terminal_row_with(console, " People "), "▇"));
    draw_screen(&svg, console, 0);

    console_press(console, "/maria-mbp\rRyes", "maria-air  expired");
    terminal_wait_for(console, "  yes");
    draw_screen(&svg, console, FRAME_HEIGHT + MARGIN);
    buf_add(&svg, "</svg>\n");
    console_press(console, CTRL_C, "Cancelled");
    console_quit(console);

    AUTO_ERROR struct error err = {0};
    assert_done(file_write("docs/console.svg", svg.data, FILE_PUBLIC, &err), &err);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_overview_and_a_revoke)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
