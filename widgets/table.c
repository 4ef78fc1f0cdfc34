#include "widgets/table.h"

#include "base/text.h"

enum {
    MOST_COLUMNS = 16,
    GAP = 2,
    GUTTER = 3,
    MARGIN = 1,
};

/* A width of 0 is a column that is left out. */
struct layout {
    int widths[MOST_COLUMNS];
    size_t count;
};

static int spare_width(const struct layout *layout, int available)
{
    for (size_t i = 0; i < layout->count; i++)
        available -= layout->widths[i] ? layout->widths[i] + GAP : 0;
    return available + GAP;
}

static bool drop_a_column(struct layout *layout, const struct column *columns)
{
    int highest = 0;
    size_t at = 0;
    for (size_t i = 0; i < layout->count; i++) {
        if (layout->widths[i] && columns[i].rank > highest) {
            highest = columns[i].rank;
            at = i;
        }
    }
    if (highest)
        layout->widths[at] = 0;
    return highest != 0;
}

static struct layout lay_out(const struct column *columns, int available)
{
    struct layout layout = {0};
    for (; columns[layout.count].title; layout.count++) {
        if (layout.count == MOST_COLUMNS)
            fatal("a table has too many columns");
        layout.widths[layout.count] = columns[layout.count].min_width;
    }
    while (spare_width(&layout, available) < 0 && drop_a_column(&layout, columns))
        continue;

    int spare = spare_width(&layout, available);
    for (int before = 0; spare > 0 && spare != before;) {
        before = spare;
        for (size_t i = 0; i < layout.count; i++) {
            const int room = columns[i].max_width ? columns[i].max_width - layout.widths[i] : spare;
            const int share = layout.widths[i] ? LESSER(LESSER(columns[i].grow, room), spare) : 0;
            layout.widths[i] += share;
            spare -= share;
        }
    }
    return layout;
}

bool table_shows_column(const struct column *columns, size_t index, int screen_width)
{
    return lay_out(columns, screen_width - GUTTER - MARGIN).widths[index] > 0;
}

static struct area take_cell(struct area *line, int width)
{
    const struct area cell = area_take_left(line, width);
    area_take_left(line, GAP);
    return cell;
}

static void draw_titles(const struct table *table, const struct layout *layout, struct area line)
{
    area_take_left(&line, GUTTER);
    for (size_t i = 0; i < layout->count; i++) {
        const struct column *column = &table->columns[i];
        if (!layout->widths[i])
            continue;
        struct area cell = take_cell(&line, layout->widths[i]);
        const bool sorts = text_equal(column->field, table->sort_field);
        const struct style style = STYLE(sorts ? TONE_ACCENT : TONE_QUIET, .bold = true);
        const struct area whole = cell;
        (column->right ? draw_right : draw_text)(&cell, style, column->title);

        /* The arrow may stand in the gap, so that no column needs room for it. */
        struct area arrow = {
            whole.y, column->right ? whole.x + whole.width : cell.x, whole.height,
            LESSER(GAP, line.x - (column->right ? whole.x + whole.width : cell.x))};
        if (sorts)
            draw_text(&arrow, style,
                      arrow.width > 1 && !column->right ? (table->descending ? " ▼" : " ▲")
                                                        : (table->descending ? "▼" : "▲"));
    }
}

static void draw_row(const struct table *table, const struct layout *layout, int index,
                     struct area line)
{
    const json_t *row = json_array_get(table->rows, (size_t)index);
    const struct row_look look =
        table->look ? table->look(table->context, row) : (struct row_look){0};
    const enum ground ground = index == table->selected ? GROUND_SELECTED : GROUND_PAGE;
    if (ground == GROUND_SELECTED)
        draw_fill(line, STYLE(TONE_PLAIN, ground));
    struct area gutter = area_take_left(&line, table->bare ? MARGIN : GUTTER);
    if (!table->bare) {
        draw_text(&gutter, STYLE(TONE_WARN, ground, .bold = true), look.marked ? "*" : " ");
        draw_text(&gutter, STYLE(TONE_STRONG, ground), ground == GROUND_SELECTED ? "▸" : " ");
    }

    for (size_t i = 0; i < layout->count; i++) {
        const struct column *column = &table->columns[i];
        if (!layout->widths[i])
            continue;
        struct area area = take_cell(&line, layout->widths[i]);
        const struct cell_source source = {row, column->field, area.width, table->now};
        const struct cell cell =
            column->format
                ? column->format(&source)
                : (struct cell){json_display(json_object_get(row, column->field)), column->tone};
        AUTO_FREE char *text = cell.text;
        const enum tone tone = look.faded              ? TONE_QUIET
                               : look.marked && i == 0 ? TONE_WARN
                                                       : cell.tone;
        if (column->right)
            draw_right(&area, STYLE(tone, ground), text);
        else
            draw_matches(&area, STYLE(tone, ground, .bold = look.marked), text, table->words);
    }
}

void table_draw(const struct table *table, struct area area)
{
    const struct layout layout =
        lay_out(table->columns, area.width - (table->bare ? MARGIN : GUTTER) - MARGIN);
    if (!table->bare)
        draw_titles(table, &layout, area_take_top(&area, 1));
    for (int i = GREATER(table->first, 0); i < (int)json_array_size(table->rows) && area.height > 0;
         i++)
        draw_row(table, &layout, i, area_take_top(&area, 1));
}
