#define _DEFAULT_SOURCE // NOLINT: glibc declares timegm only with this

#include "base/date.h"

#include "base/alloc.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

/* timegm takes a process-wide lock, and each row of a bill asks about the same few months, so each
 * thread caches the answers. A zeroed entry is valid: month 0 starts on day 0. */
int month_first_day(int month)
{
    static _Thread_local struct month_start {
        int month, day;
    } cache[16];
    struct month_start *entry = &cache[(unsigned)month % COUNT(cache)];
    if (entry->month != month) {
        struct tm first = {.tm_year = 70, .tm_mon = month, .tm_mday = 1};
        *entry = (struct month_start){month, (int)(timegm(&first) / (DAY / SECOND))};
    }
    return entry->day;
}

int day_of_date(struct date date)
{
    return month_first_day((date.year - 1970) * 12 + date.month - 1) + date.day - 1;
}

int month_of_day(int day)
{
    int month = (int)((int64_t)day * 4800 / 146097) + 1; /* 400 years, in months and in days */
    while (month_first_day(month) > day)
        month--;
    return month;
}

struct date date_of_day(int day)
{
    const int month = month_of_day(day);
    const int since_year_0 = month + 1970 * 12;
    return (struct date){since_year_0 / 12, since_year_0 % 12 + 1,
                         day - month_first_day(month) + 1};
}

bool date_is_valid(struct date date)
{
    return date.year >= 1970 && date.year < 2100 && date.month >= 1 && date.month <= 12 &&
           date.day >= 1 && date.day <= 31 &&
           day_of_date(date) < month_first_day((date.year - 1970) * 12 + date.month);
}

int day_weekday(int day)
{
    return (day % 7 + 11) % 7;
}

struct time_text day_text(int day)
{
    const struct date date = date_of_day(day);
    struct time_text out;
    snprintf(out.text, sizeof out.text, "%04d-%02d-%02d", date.year, date.month, date.day);
    return out;
}

struct time_text month_text(int month)
{
    struct time_text out = day_text(month_first_day(month));
    out.text[strlen("2026-03")] = '\0';
    return out;
}

/* The pattern has Y, M and D for digits. */
static bool match(const char *text, const char *pattern, struct date *date)
{
    *date = (struct date){.day = !strchr(pattern, 'D')};
    for (; *pattern; pattern++, text++) {
        int *part = *pattern == 'Y' ? &date->year : *pattern == 'M' ? &date->month : &date->day;
        if (*pattern == '-' ? *text != '-' : *text < '0' || *text > '9')
            return false;
        if (*pattern != '-')
            *part = *part * 10 + (*text - '0');
    }
    return !*text && date_is_valid(*date);
}

bool day_parse(const char *text, int *day)
{
    struct date date;
    if (!match(text, "YYYY-MM-DD", &date))
        return false;
    *day = day_of_date(date);
    return true;
}

bool month_parse(const char *text, int *month)
{
    struct date date;
    if (!match(text, "YYYYMM", &date) && !match(text, "YYYY-MM", &date))
        return false;
    *month = (date.year - 1970) * 12 + date.month - 1;
    return true;
}
