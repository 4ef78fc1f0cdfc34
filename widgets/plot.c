#include "widgets/plot.h"

#include "base/buf.h"
#include "base/text.h"

char *plot_sparkline(const json_t *values)
{
    static const char *const levels[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    const size_t top = COUNT(levels) - 1; /* a full block would touch the line above */
    double greatest = 0;
    for (size_t i = 0; i < json_array_size(values); i++)
        greatest = GREATER(greatest, json_number_value(json_array_get(values, i)));
    struct buf line = {0};
    for (size_t i = 0; i < json_array_size(values); i++) {
        const double value = json_number_value(json_array_get(values, i));
        buf_add(&line, value > 0 ? levels[(size_t)(value / greatest * (double)top)] : "·");
    }
    return buf_take(&line);
}

enum {
    SCALE_COLUMNS = 7,
    EIGHTHS = 8,
    WIDEST_STEP = 5,
};

char *plot_gauge(int percent, int width)
{
    /* It is full only at 100, and empty only at 0. */
    const int filled = percent >= 100 ? width
                       : percent <= 0 ? 0
                                      : LESSER(GREATER((percent * width + 50) / 100, 1), width - 1);
    struct buf gauge = {0};
    for (int i = 0; i < width; i++)
        buf_add(&gauge, i < filled ? "▇" : "░");
    return buf_take(&gauge);
}

/* The top of the scale: the smallest round number that is at least `greatest`, and whose half is
 * round too. */
static double round_top(double greatest)
{
    static const double steps[] = {1, 1.2, 1.6, 2, 3, 4, 5, 6, 8};
    double scale = 0.1;
    while (steps[COUNT(steps) - 1] * scale < greatest)
        scale *= 10;
    size_t i = 0;
    while (steps[i] * scale < greatest)
        i++;
    return steps[i] * scale;
}

static void draw_scale(struct area line, double value, bool marked, const char *tick)
{
    const char *unit = " kMGT";
    for (; value >= 10000 && unit[1]; unit++)
        value /= 1000;
    AUTO_FREE char *label = xasprintf("%g%.*s %s", value, *unit != ' ', unit, tick);
    draw_right(&line, STYLE(TONE_QUIET), marked ? label : "│");
}

static void draw_bars(const struct bar *bars, size_t count, double top, int step, struct area area)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const int height = area.height;
    for (int row = height - 1; row >= 0; row--) {
        struct area line = area_take_top(&area, 1);
        const bool marked = row == height - 1 || row == (height + 1) / 2 - 1;
        draw_scale(area_take_left(&line, SCALE_COLUMNS), top * (row + 1) / height, marked, "┤");
        for (size_t i = 0; i < count; i++) {
            struct area cell = area_take_left(&line, step);
            const int eighths =
                GREATER((int)(bars[i].value / top * height * EIGHTHS), bars[i].value > 0);
            const int own = LESSER(eighths - row * EIGHTHS, EIGHTHS);
            for (int column = step > 1; own > 0 && column < step; column++)
                draw_text(&cell, STYLE(bars[i].tone), blocks[own]);
        }
    }
}

void plot_bars(const struct bar *bars, size_t count, struct area area)
{
    if (area.height < 4 || count == 0)
        return;
    double greatest = 0;
    for (size_t i = 0; i < count; i++)
        greatest = GREATER(greatest, bars[i].value);
    const int step = LESSER(GREATER((area.width - SCALE_COLUMNS) / (int)count, 1), WIDEST_STEP);
    struct area numbers = area_take_bottom(&area, 1);
    struct area axis = area_take_bottom(&area, 1);
    area_take_top(&area, area.height % 2); /* so that half the height is half the scale */
    draw_bars(bars, count, round_top(greatest), step, area);

    draw_scale(area_take_left(&axis, SCALE_COLUMNS), 0, true, "└");
    area_take_left(&numbers, SCALE_COLUMNS);
    for (size_t i = 0; i < count; i++) {
        const bool named = step > 2 || i == 0 || (i + 1) % 5 == 0;
        struct area label = numbers;
        area_take_left(&numbers, step);
        if (named)
            draw_format(&label, STYLE(TONE_QUIET), "%zu", i + 1);
        for (int column = 0; column < step && axis.width > 0; column++)
            draw_text(&axis, STYLE(TONE_QUIET), named && column == 0 ? "┬" : "─");
    }
}
