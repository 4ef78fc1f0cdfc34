/* The rows at the foot of a table that sum it up. */
#include "import/bills/format.h"

#include "base/text.h"

/* Each row was rounded on its own, to the places that the column has. */
bool bill_sum_agrees(const struct bill *bill, decimal total, decimal sum)
{
    AUTO_FREE char *key = records_name_key(records_heading(bill->records, BILL_AMOUNT));
    const decimal last_place =
        text_starts_with(key, "unrounded") || !bill->format->has_short_footers
            ? DECIMAL_ONE / 1000000
            : DECIMAL_CENT;
    return decimal_abs(total - sum) <= DECIMAL_CENT / 2 + bill->rows * last_place / 2;
}

bool bill_check_total(const struct bill *bill, decimal total, decimal sum, struct error *err)
{
    if (bill_sum_agrees(bill, total, sum))
        return true;
    error_set(err, ERROR_FAILED, "the total is %s, but the rows above add up to %s",
              decimal_exact(total).text, decimal_exact(sum).text);
    return advise(err, "Rows were removed or changed. Download the file again, or take out the "
                       "total to import the rows as they are.");
}

/* A footer names no project, and has its label in whichever column comes before the amounts. */
enum footer bill_footer(const struct bill *bill, const char **label)
{
    static const struct {
        const char *key;
        enum footer footer;
    } labels[] = {{"total", FOOTER_TOTAL},         {"subtotal", FOOTER_TOTAL},
                  {"filteredtotal", FOOTER_TOTAL}, {"grandtotal", FOOTER_TOTAL},
                  {"tax", FOOTER_CHARGE},          {"roundingerror", FOOTER_CHARGE}};
    for (size_t at = 0; at < records_width(bill->records); at++) {
        *label = records_cell_at(bill->records, at);
        if (!**label || (*bill->cells[BILL_PROJECT] && *label != bill->cells[BILL_PROJECT]))
            continue;
        AUTO_FREE char *key = records_name_key(*label);
        for (size_t i = 0; i < COUNT(labels); i++)
            if (text_equal(key, labels[i].key))
                return labels[i].footer;
    }
    return NO_FOOTER;
}
