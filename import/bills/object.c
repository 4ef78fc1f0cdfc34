/* A JSON row as cells. Its keys are matched as a header's are, so project.id, project_id and
 * {"project": {"id": ...}} are one column. */
#include "import/bills/format.h"

#include "base/text.h"

#include <string.h>

/* The column's index times this, plus the rank of the spelling; -1 for a key that is not used. */
enum {
    RANKS = 100
};

static json_int_t rank_of_key(const struct heading *headings, const char *name)
{
    AUTO_FREE char *key = records_name_key(name);
    for (size_t column = 0; column < BILL_COLUMNS; column++) {
        AUTO_STRLIST struct strlist spellings = {0};
        strlist_split(&spellings, headings[column].names ? headings[column].names : "", "|");
        for (size_t i = 0; i < spellings.count; i++) {
            AUTO_FREE char *known = records_name_key(spellings.items[i]);
            if (text_equal(key, known))
                return (json_int_t)column * RANKS + (json_int_t)i;
        }
    }
    return -1;
}

static void take_member(struct bill *bill, const char *name, const json_t *value, json_int_t *ranks)
{
    if (!json_object_get(bill->columns_by_key, name)) {
        if (json_object_size(bill->columns_by_key) > 10000)
            json_object_clear(bill->columns_by_key);
        json_object_set_new(bill->columns_by_key, name,
                            json_integer(rank_of_key(bill->format->headings, name)));
    }
    const json_int_t rank = json_number(bill->columns_by_key, name);
    const json_int_t column = rank / RANKS;
    if (rank >= 0 && column == BILL_CREDITS && (json_is_array(value) || json_is_object(value)))
        bill->credits = value;
    if (rank < 0 || !json_is_string(value) || (*bill->cells[column] && ranks[column] < rank))
        return;
    bill->cells[column] = json_string_value(value);
    ranks[column] = rank;
}

void bill_read_object(struct bill *bill)
{
    if (!bill->columns_by_key) {
        bill->columns_by_key = json_object();
        if (json_object_get(bill->object, "BilledCost"))
            bill->format = &focus_format;
    }
    json_int_t ranks[BILL_COLUMNS] = {0};
    for (size_t column = 0; column < BILL_COLUMNS; column++)
        bill->cells[column] = "";
    bill->credits = NULL;

    AUTO_BUF struct buf path = {0};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (bill->object, key, value) {
        take_member(bill, key, value, ranks);
        const char *inner_key = NULL;
        json_t *inner = NULL;
        json_object_foreach (value, inner_key, inner) {
            buf_truncate(&path, 0);
            buf_add(&path, key);
            buf_add(&path, inner_key);
            take_member(bill, path.data, inner, ranks);
        }
    }
}
