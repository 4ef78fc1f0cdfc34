/* A bill in any format, from the file's bytes to the pieces that the portal is sent. */
#include "tests/fuzz/fuzz.h"

#include "base/date.h"
#include "base/json.h"
#include "import/bills/bill.h"

/* The portal refuses what fails here, in words that name no line of the file. */
static int64_t rows_in(const json_t *piece)
{
    int64_t rows = 0;
    size_t i = 0;
    const json_t *bundle = NULL;
    json_array_foreach (json_object_get(piece, "bundles"), i, bundle) {
        REQUIRE(month_parse(json_text(bundle, "month"), &(int){0}));
        REQUIRE(currency_is_valid(json_text(bundle, "currency")));
        for (const char *text = json_text(bundle, "charges"); *text;) {
            struct charge charge;
            REQUIRE(charge_take(&text, &charge));
            REQUIRE((size_t)charge.item < json_array_size(json_object_get(piece, "items")));
            REQUIRE(!charge.end || charge.start >= EARLIEST_USAGE / MINUTE);
            rows += charge.rows;
        }
    }
    return rows;
}

static void require_acceptable(struct upload *upload)
{
    int64_t rows = 0;
    for (json_t *piece; (piece = upload_take_piece(upload)); json_decref(piece))
        rows += rows_in(piece);
    AUTO_JSON json_t *summary = upload_summary(upload);
    REQUIRE(json_number(summary, "rows") == rows);
    size_t i = 0;
    const json_t *span = NULL;
    json_array_foreach (json_object_get(summary, "spans"), i, span) {
        REQUIRE(json_time(span, "start") >= EARLIEST_USAGE);
        REQUIRE(json_time(span, "start") <= json_time(span, "end"));
        REQUIRE(json_time(span, "end") <= LATEST_USAGE);
    }
}

void fuzz(struct piece input)
{
    AUTO_ERROR struct error err = {0};
    AUTO_STRLIST struct strlist warnings = {0};
    struct upload *upload = upload_new();
    struct bill *bill = bill_open(fuzz_file(input), &(struct bill_hints){.month = MONTH_OF_PART},
                                  upload, &warnings, &err);
    enum next_record next = bill ? RECORD_READ : RECORD_FAILED;
    while (next == RECORD_READ && !upload_is_full(upload))
        next = bill_next(bill, &err);
    if (fuzz_outcome(next != RECORD_FAILED, &err) && next == RECORD_END)
        require_acceptable(upload);
    bill_close(bill);
    upload_free(upload);
}
