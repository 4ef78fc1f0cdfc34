/* Numbers and dates as people and spreadsheets write them. What can be read in two ways, such as
 * 1,234 or 03/04/2026, is read as the rest of its file is written, or else refused. */
#pragma once

#include "base/date.h"
#include "base/decimal.h"
#include "base/error.h"

/* Each is a set: what the file has shown so far. Only a set of one decides. */
struct notation {
    enum {
        MARK_POINT = 1,
        MARK_COMMA = 2,
    } marks;
    enum {
        DAY_FIRST = 1,
        MONTH_FIRST = 2,
    } orders;
};

/* Records what a cell reveals about the notation, if it is a number or a date. */
void notation_learn_number(struct notation *notation, const char *text);
void notation_learn_date(struct notation *notation, const char *text);

/* Also takes grouping, a currency sign, and a minus as brackets or at the end. */
bool notation_number(const struct notation *notation, const char *text, decimal *value,
                     struct error *err);

struct moment {
    int64_t time; /* UTC, unless the text names an offset */
    enum {
        EXACT_TIME,
        WHOLE_DAY,
        WHOLE_MONTH,
    } precision;
};

/* A date with or without a time, a month, seconds since 1970, or a spreadsheet's serial number. */
bool notation_moment(const struct notation *notation, const char *text, struct moment *moment,
                     struct error *err);
