#include "api/model/charge.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define LARGEST_NUMBER 70000000 /* as a minute, in the year 2103 */
enum {
    MOST_NUMBERS = 5
};

const char *const source_kind_names[] = {"export", "statement", "download", "invoice", NULL};

bool source_kind_named(const char *name, enum source_kind *kind)
{
    for (*kind = 0; source_kind_names[*kind]; ++*kind)
        if (text_equal(source_kind_names[*kind], name))
            return true;
    return false;
}

bool currency_is_valid(const char *code)
{
    return strspn(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == 3 && !code[3];
}

/* Without printf, which took a third of an import's time. */
static void add_numbers(struct buf *text, const int32_t *numbers, size_t count)
{
    char line[MOST_NUMBERS * sizeof "2147483647"];
    char *at = line + sizeof line;
    while (count-- > 0) {
        *--at = ' ';
        int32_t rest = numbers[count];
        do
            *--at = (char)('0' + rest % 10);
        while (rest /= 10);
    }
    buf_add_bytes(text, at, (size_t)(line + sizeof line - at));
}

void charge_write(struct buf *text, const struct charge *charge)
{
    const int32_t numbers[MOST_NUMBERS] = {charge->item, charge->rows, charge->start, charge->end,
                                           charge->exported};
    add_numbers(text, numbers, COUNT(numbers));
    buf_add(text, decimal_exact(charge->amount).text);
    buf_add_char(text, ';');
}

void charge_renumber(struct buf *text, const char *start, const char *end, int32_t item)
{
    const char *rest = strchr(start, ' ') + 1;
    add_numbers(text, &item, 1);
    buf_add_bytes(text, rest, (size_t)(end - rest));
}

static bool take_number(const char **text, int32_t *number)
{
    const char *start = *text;
    for (*number = 0; **text >= '0' && **text <= '9' && *number <= LARGEST_NUMBER; ++*text)
        *number = *number * 10 + (**text - '0');
    return *text > start && *number <= LARGEST_NUMBER && *(*text)++ == ' ';
}

bool charge_take(const char **text, struct charge *charge)
{
    return take_number(text, &charge->item) && take_number(text, &charge->rows) &&
           take_number(text, &charge->start) && take_number(text, &charge->end) &&
           take_number(text, &charge->exported) && decimal_take(text, &charge->amount) &&
           *(*text)++ == ';' && charge->rows > 0 && charge->end >= charge->start &&
           decimal_abs(charge->amount) < LARGEST_CHARGE;
}

int charge_order(const void *left, const void *right)
{
    const struct charge *a = left;
    const struct charge *b = right;
    if (a->bundle != b->bundle)
        return a->bundle - b->bundle;
    if (a->start != b->start)
        return a->start - b->start;
    if (a->item != b->item)
        return a->item - b->item;
    return a->exported != b->exported ? a->exported - b->exported : a->end - b->end;
}

size_t charges_merge(struct charge *charges, size_t count)
{
    if (count)
        qsort(charges, count, sizeof *charges, charge_order);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct charge *last = kept ? &charges[kept - 1] : NULL;
        if (last && charge_order(last, &charges[i]) == 0 &&
            last->rows <= LARGEST_NUMBER - charges[i].rows &&
            decimal_abs(last->amount + charges[i].amount) < LARGEST_CHARGE) {
            last->amount += charges[i].amount;
            last->rows += charges[i].rows;
        } else {
            charges[kept++] = charges[i];
        }
    }
    return kept;
}
