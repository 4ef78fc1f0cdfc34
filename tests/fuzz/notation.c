/* Times, dates, numbers and amounts: ours, and as spreadsheets write them. */
#include "tests/fuzz/fuzz.h"

#include "api/model/billing_day.h"
#include "api/model/charge.h"
#include "base/date.h"
#include "base/tabular/notation.h"
#include "base/text.h"
#include "portal/spend/rate.h"

static void times_come_back(const char *text)
{
    int64_t time = 0;
    int64_t again = 0;
    struct period period;
    if (clock_parse_span(text, &time))
        REQUIRE(time >= 0 && *clock_span_words(time).text);
    if (clock_parse_rfc3339(text, &time))
        REQUIRE(clock_parse_rfc3339(clock_rfc3339_ms(time).text, &again) && again == time);
    if (clock_parse_period(text, FUZZ_NOW, &period))
        REQUIRE(period.start < period.end && period.end - period.start <= DAY + HOUR);
}

static void dates_come_back(const char *text)
{
    int number = 0;
    int again = 0;
    if (day_parse(text, &number)) {
        REQUIRE(text_equal(day_text(number).text, text));
        REQUIRE(billing_day(billing_day_start(number)) == number);
    }
    if (month_parse(text, &number))
        REQUIRE(month_parse(month_text(number).text, &again) && again == number);
}

static void require_writable(decimal amount)
{
    decimal again = 0;
    REQUIRE(decimal_parse(decimal_exact(amount).text, &again) && again == amount);
}

static void amounts_come_back(const char *text)
{
    decimal amount = 0;
    if (decimal_parse(text, &amount))
        require_writable(amount);

    struct charge charge = {0};
    struct charge again = {0};
    AUTO_BUF struct buf written = {0};
    if (!charge_take(&text, &charge))
        return;
    charge_write(&written, &charge);
    text = buf_text(&written);
    REQUIRE(charge_take(&text, &again) && !*text && charge_order(&charge, &again) == 0);
    REQUIRE(again.amount == charge.amount && again.rows == charge.rows);
}

/* What is read with no knowledge of its file is no guess, so every file must read it alike. */
static void nothing_is_guessed(const char *text, struct notation known)
{
    AUTO_ERROR struct error err = {0};
    const struct notation unknown = {0};
    decimal sure = 0;
    decimal amount = 0;
    if (fuzz_outcome(notation_number(&unknown, text, &sure, &err), &err)) {
        REQUIRE(notation_number(&known, text, &amount, &err) && amount == sure);
        require_writable(amount);
    }
    struct moment certain;
    struct moment moment;
    if (fuzz_outcome(notation_moment(&unknown, text, &certain, &err), &err)) {
        REQUIRE(notation_moment(&known, text, &moment, &err) && moment.time == certain.time);
        REQUIRE(moment.time > -DAY && moment.time < LATEST_USAGE);
    }
}

void fuzz(struct piece input)
{
    AUTO_ERROR struct error err = {0};
    times_come_back(input.bytes);
    dates_come_back(input.bytes);
    amounts_come_back(input.bytes);
    nothing_is_guessed(input.bytes, (struct notation){MARK_POINT, MONTH_FIRST});
    nothing_is_guessed(input.bytes, (struct notation){MARK_COMMA, DAY_FIRST});
    fuzz_outcome(rate_check(input.bytes, &err), &err);
}
