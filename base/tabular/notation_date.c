#include "base/tabular/notation.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define SPREADSHEET_DAYS_BEFORE_1970 25569

/* A date as written: up to three numbers, of which a month's name may be one. */
struct written {
    int numbers[3];
    int digits[3]; /* 0 for a name */
    int count;
    bool dotted;
    bool has_time;
    int64_t time; /* since midnight UTC */
};

static int take_number(const char **text, int *number)
{
    int digits = 0;
    for (*number = 0; **text >= '0' && **text <= '9' && digits < 9; digits++)
        *number = *number * 10 + (*(*text)++ - '0');
    return digits;
}

static bool take_word(const char **text, const char *word)
{
    const bool there = strncasecmp(*text, word, strlen(word)) == 0;
    *text += there ? strlen(word) : 0;
    return there;
}

static void skip(const char **text, const char *these)
{
    while (
        (**text && strchr(these, **text) && ++*text) ||
        ((unsigned char)**text >= 0x80 && (take_word(text, "\u00a0") || take_word(text, "\u202f"))))
        continue;
}

/* The number, from 1, of the name that the next word is or abbreviates; or 0. */
static int take_name(const char **text, const char *const *names)
{
    size_t length = 0;
    while (isalpha((unsigned char)(*text)[length]))
        length++;
    for (int i = 0; length >= 3 && names[i]; i++) {
        if (strncasecmp(*text, names[i], length) == 0) {
            *text += length;
            return i + 1;
        }
    }
    return 0;
}

static bool take_zone(const char **text, int64_t *time)
{
    if (take_word(text, "Z"))
        return true;
    if (!take_word(text, "UTC"))
        take_word(text, "GMT");
    if (**text != '+' && **text != '-')
        return true;
    const int sign = *(*text)++ == '-' ? -1 : 1;
    int hours = 0;
    int minutes = 0;
    const int digits = take_number(text, &hours);
    if (digits == 4) {
        minutes = hours % 100;
        hours /= 100;
    } else if (take_word(text, ":")) {
        take_number(text, &minutes);
    }
    *time -= sign * (hours * HOUR + minutes * MINUTE);
    return digits && hours < 24 && minutes < 60;
}

static bool take_time(const char **text, int64_t *time)
{
    int hour = 0;
    int minute = 0;
    int second = 0;
    if (!take_number(text, &hour) || *(*text)++ != ':' || take_number(text, &minute) != 2 ||
        (**text == ':' && ++*text && take_number(text, &second) != 2))
        return false;
    if (**text == '.' || **text == ',')
        *text += 1 + strspn(*text + 1, "0123456789");
    skip(text, " ");
    const bool afternoon = take_word(text, "PM");
    if ((afternoon || take_word(text, "AM")) && hour <= 12)
        hour = hour % 12 + (afternoon ? 12 : 0);
    skip(text, " ");
    *time = hour * HOUR + minute * MINUTE + second * SECOND;
    return hour < 24 && minute < 60 && second <= 60 && take_zone(text, time);
}

static bool split(const char *text, struct written *out)
{
    static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday",    NULL};
    static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                         "june",     "july",     "august", "september", "october",
                                         "november", "december", NULL};
    if (take_name(&text, weekdays))
        skip(&text, " ,");
    for (; *text && out->count < 3; out->count++) {
        int *number = &out->numbers[out->count];
        out->digits[out->count] = take_number(&text, number);
        if (!out->digits[out->count] && !(*number = take_name(&text, months)))
            return false;
        if (out->digits[out->count] && islower((unsigned char)*text))
            text += strspn(text, "stndrh"); /* 1st */
        out->dotted |= *text == '.';
        skip(&text, " ,./-");
    }
    text += *text == 'T';
    out->has_time = *text != '\0';
    return (!out->has_time || take_time(&text, &out->time)) && !*text;
}

static int full_year(int year, int digits)
{
    return digits == 2 ? 2000 + year : year;
}

/* The set of orders in which the text is a date, and the date in each. */
static unsigned readings(const struct written *written, struct date *day_first,
                         struct date *month_first)
{
    const int *n = written->numbers;
    const int *digits = written->digits;
    const int year = full_year(n[2], digits[2]);
    if (written->count == 1 && digits[0] == 8)
        *day_first = (struct date){n[0] / 10000, n[0] / 100 % 100, n[0] % 100};
    else if (written->count == 1)
        *day_first = (struct date){n[0] / 100, n[0] % 100, 1};
    else if (digits[0] == 4)
        *day_first = (struct date){n[0], n[1], written->count == 3 ? n[2] : 1};
    else if (written->count == 2)
        *day_first = (struct date){digits[0] ? n[1] : full_year(n[1], digits[1]), n[0], 1};
    else if (!digits[0])
        *day_first = (struct date){year, n[0], n[1]};
    else
        *day_first = (struct date){year, n[1], n[0]};

    const bool either = written->count == 3 && digits[0] && digits[0] < 4 && digits[1];
    *month_first = either && !written->dotted ? (struct date){year, n[0], n[1]} : *day_first;
    return (date_is_valid(*day_first) ? DAY_FIRST : 0U) |
           (date_is_valid(*month_first) ? MONTH_FIRST : 0U);
}

void notation_learn_date(struct notation *notation, const char *text)
{
    struct written written = {0};
    struct date ignored[2];
    const unsigned orders = split(text, &written) ? readings(&written, ignored, ignored + 1) : 0;
    if (orders != (DAY_FIRST | MONTH_FIRST))
        notation->orders |= orders;
}

static bool read_count(const struct notation *notation, const char *text, struct moment *moment)
{
    AUTO_ERROR struct error not_a_number = {0};
    decimal count = 0;
    if (!notation_number(notation, text, &count, &not_a_number))
        return false;
    const decimal whole = count / DECIMAL_ONE;
    if (whole > 36526 && whole < 73050) { /* the years 2000 to 2099 */
        const decimal seconds = decimal_round(count * (DAY / SECOND), 0) / DECIMAL_ONE;
        *moment = (struct moment){(int64_t)seconds * SECOND - SPREADSHEET_DAYS_BEFORE_1970 * DAY,
                                  count % DECIMAL_ONE ? EXACT_TIME : WHOLE_DAY};
        return true;
    }
    /* Seconds, milliseconds or microseconds, in the same years. */
    for (decimal seconds = whole; seconds > 946684800; seconds /= 1000) {
        if (seconds < 4102444800) {
            *moment = (struct moment){(int64_t)seconds * SECOND, EXACT_TIME};
            return true;
        }
    }
    return false;
}

bool notation_moment(const struct notation *notation, const char *text, struct moment *moment,
                     struct error *err)
{
    struct written written = {0};
    struct date day_first;
    struct date month_first;
    unsigned orders = split(text, &written) ? readings(&written, &day_first, &month_first) : 0;
    if (!orders) {
        if (read_count(notation, text, moment))
            return true;
        error_set(err, ERROR_FAILED, "\"%.60s\" is not a date", text);
        return advise(err, "Write it like 2026-03-01 or 2026-03-01 14:00:00.");
    }
    if (orders == (DAY_FIRST | MONTH_FIRST))
        orders = day_first.month == month_first.month ? DAY_FIRST : notation->orders;
    if (orders != DAY_FIRST && orders != MONTH_FIRST) {
        error_set(err, ERROR_FAILED, "\"%s\" could be %s or %s", text,
                  day_text(day_of_date(day_first)).text, day_text(day_of_date(month_first)).text);
        return advise(err, "Say which comes first: --dates day-first or --dates month-first.");
    }
    const bool has_day = written.count == 3 || written.digits[0] == 8;
    moment->time = day_of_date(orders == DAY_FIRST ? day_first : month_first) * DAY + written.time;
    moment->precision = written.has_time ? EXACT_TIME : has_day ? WHOLE_DAY : WHOLE_MONTH;
    return true;
}
