/* Anyone's text on its way to a terminal, a search, a spreadsheet, a page or a command line. */
#include "tests/fuzz/fuzz.h"

#include "base/fold.h"
#include "base/json.h"
#include "base/net/page.h"
#include "base/options.h"
#include "base/shell.h"
#include "base/tabular/cells.h"
#include "base/tabular/csv.h"
#include "base/text.h"
#include "tui/command/table.h"

#include <stdlib.h>
#include <string.h>

static void require_harmless(const char *text)
{
    while (*text)
        REQUIRE(!text_is_unsafe(text_next(&text)));
}

static void it_is_shown_safely(const char *text, int columns)
{
    AUTO_FREE char *safe = text_safe(text);
    AUTO_FREE char *twice = text_safe(safe);
    AUTO_FREE char *fitted = text_fit(text, columns);
    require_harmless(safe);
    require_harmless(fitted);
    REQUIRE(text_equal(safe, twice) && text_width(fitted) <= columns);

    AUTO_STRLIST struct strlist lines = {0};
    text_wrap(&lines, text, columns);
    for (size_t i = 0; i < lines.count; i++)
        REQUIRE(text_width(lines.items[i]) <= GREATER(columns, 2));
}

static void it_finds_itself(const char *text)
{
    AUTO_FREE char *folded = fold(text);
    AUTO_FREE char *twice = fold(folded);
    REQUIRE(is_utf8(folded) && text_equal(folded, twice));
    REQUIRE(fold_words_match(folded, folded) == fold_has_words(folded));
}

static void it_is_one_cell_and_no_formula(const char *text)
{
    AUTO_ERROR struct error err = {0};
    AUTO_BUF struct buf line = {0};
    csv_add_cell(&line, text);
    buf_add(&line, ",end\n");
    AUTO(cells_free) struct cells row;
    cells_init(&row, ',');
    cells_be_strict(&row);
    REQUIRE(cells_feed(&row, &(struct piece){line.data, line.length}, &err));
    REQUIRE(row.complete && row.count == 2 && text_equal(cells_at(&row, 1), "end"));
    const char first = *cells_at(&row, 0);
    REQUIRE(first != '=' && first != '+' && first != '@');
}

static void it_stays_text_in_json_and_markup(const char *text)
{
    AUTO_JSON json_t *value = json_from_text(text);
    AUTO_FREE char *encoded = json_encode_safe(value, false);
    AUTO_JSON json_t *again = json_loads(encoded, JSON_DECODE_ANY, NULL);
    require_harmless(encoded);
    REQUIRE(json_equal(value, again));

    AUTO_BUF struct buf markup = {0};
    markup_add(&markup, text);
    REQUIRE(!strpbrk(buf_text(&markup), "<>\"'"));
}

static void it_is_one_word_once_quoted(const char *text)
{
    AUTO_FREE char *quoted = shell_quote(text);
    const struct shell_line split = shell_split(quoted);
    AUTO_STRLIST struct strlist words = split.words;
    REQUIRE(!split.in_quote && words.count == 1 && text_equal(words.items[0], text));
}

static void it_is_read_as_a_command(const char *line)
{
    static struct option_set known;
    if (!known.count)
        commands_add_options(&known);
    AUTO_ERROR struct error err = {0};
    AUTO_ARGUMENTS struct arguments arguments = {0};
    const struct shell_line split = shell_split(line);
    AUTO_STRLIST struct strlist words = split.words;
    REQUIRE(split.last_start <= strlen(line));
    if (!fuzz_outcome(arguments_parse(&arguments, &known, words.items, words.count, &err), &err))
        return;
    REQUIRE(arguments.words.count + arguments.given_count <= words.count);
    if (arguments.words.count)
        fuzz_outcome(command_take(&arguments.words, &err), &err);
}

void fuzz(struct piece input)
{
    it_is_shown_safely(input.bytes, (int)(input.length % 23));
    it_finds_itself(input.bytes);
    it_is_one_cell_and_no_formula(input.bytes);
    it_stays_text_in_json_and_markup(input.bytes);
    it_is_one_word_once_quoted(input.bytes);
    it_is_read_as_a_command(input.bytes);
}
