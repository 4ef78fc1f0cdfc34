#include "base/clock.h"

#include "base/alloc.h"
#include "base/date.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const struct unit {
    char letter;
    const char *word;
    int64_t span;
    int64_t shown_from;
} units[] = {
    {'w', "week", 7 * DAY, INT64_MAX}, {'d', "day", DAY, 2 * DAY}, {'h', "hour", HOUR, HOUR},
    {'m', "minute", MINUTE, MINUTE},   {'s', "second", SECOND, 0},
};

static int64_t read_clock(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return (int64_t)now.tv_sec * SECOND + now.tv_nsec / 1000000;
}

int64_t clock_now(void)
{
    return read_clock(CLOCK_REALTIME);
}

int64_t clock_steady(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

static struct tm local_parts(int64_t time)
{
    const time_t seconds = (time_t)(time / SECOND);
    struct tm parts = {0};
    localtime_r(&seconds, &parts);
    return parts;
}

struct time_text clock_rfc3339(int64_t time)
{
    const time_t seconds = (time_t)(time / SECOND);
    struct tm parts = {0};
    gmtime_r(&seconds, &parts);
    struct time_text out = {""};
    strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return out;
}

struct time_text clock_rfc3339_ms(int64_t time)
{
    struct time_text out = clock_rfc3339(time);
    const size_t zone_at = strcspn(out.text, "Z");
    snprintf(out.text + zone_at, sizeof out.text - zone_at, ".%03dZ", (int)(time % SECOND));
    return out;
}

struct time_text clock_local(int64_t time)
{
    const struct tm parts = local_parts(time);
    struct time_text out = {""};
    strftime(out.text, sizeof out.text, "%Y-%m-%d %H:%M:%S", &parts);
    return out;
}

struct time_text clock_local_time(int64_t time)
{
    const struct tm parts = local_parts(time);
    struct time_text out = {""};
    strftime(out.text, sizeof out.text, "%H:%M:%S", &parts);
    return out;
}

static const struct unit *unit_for(int64_t span)
{
    const struct unit *unit = units;
    while (span < unit->shown_from && unit->shown_from > 0)
        unit++;
    return unit;
}

struct time_text clock_span_short(int64_t span)
{
    const struct unit *unit = unit_for(span);
    struct time_text out;
    snprintf(out.text, sizeof out.text, "%" PRId64 "%c", GREATER(span, 0) / unit->span,
             unit->letter);
    return out;
}

struct time_text clock_span_words(int64_t span)
{
    const struct unit *unit = unit_for(span);
    const int64_t count = (GREATER(span, 0) + unit->span / 2) / unit->span;
    struct time_text out;
    snprintf(out.text, sizeof out.text, "%" PRId64 " %s%s", count, unit->word, text_plural(count));
    return out;
}

struct time_text clock_relative(int64_t time, int64_t now)
{
    struct time_text out = {"just now"};
    if (time >= now + 2 * SECOND)
        snprintf(out.text, sizeof out.text, "in %.40s", clock_span_words(time - now).text);
    else if (time <= now - 2 * SECOND)
        snprintf(out.text, sizeof out.text, "%.40s ago", clock_span_words(now - time).text);
    return out;
}

static bool take_digits(const char **text, size_t count, int *value)
{
    if (strspn(*text, "0123456789") < count)
        return false;
    for (*value = 0; count > 0; count--)
        *value = *value * 10 + (*(*text)++ - '0');
    return true;
}

static bool take_one_of(const char **text, const char *choices)
{
    if (!**text || !strchr(choices, **text))
        return false;
    ++*text;
    return true;
}

bool clock_parse_span(const char *text, int64_t *span)
{
    const size_t digits = strspn(text, "0123456789");
    int count = 0;
    if (digits == 0 || digits > 8 || !take_digits(&text, digits, &count))
        return false;
    for (size_t i = 0; i < COUNT(units); i++) {
        if (text[0] == units[i].letter && text[1] == '\0') {
            *span = count * units[i].span;
            return true;
        }
    }
    return false;
}

/* A date and time as written, before a zone is applied. */
struct written {
    struct tm parts;
    int milliseconds;
    int64_t precision;
};

static bool take_date(const char **text, struct written *out)
{
    int year = 0;
    int month = 0;
    int day = 0;
    if (!take_digits(text, 4, &year) || !take_one_of(text, "-") || !take_digits(text, 2, &month) ||
        !take_one_of(text, "-") || !take_digits(text, 2, &day))
        return false;
    if (year < 1970 || month < 1 || month > 12 || day < 1 ||
        day_of_date((struct date){year, month, day}) >=
            day_of_date((struct date){year, month + 1, 1}))
        return false;
    out->parts = (struct tm){.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    out->precision = DAY;
    return true;
}

static bool take_time(const char **text, struct written *out)
{
    struct tm *parts = &out->parts;
    if (!(take_digits(text, 2, &parts->tm_hour) || take_digits(text, 1, &parts->tm_hour)) ||
        !take_one_of(text, ":") || !take_digits(text, 2, &parts->tm_min))
        return false;
    parts->tm_sec = 0;
    out->precision = MINUTE;
    if (take_one_of(text, ":")) {
        if (!take_digits(text, 2, &parts->tm_sec))
            return false;
        out->precision = SECOND;
    }
    if (out->precision == SECOND && take_one_of(text, ".")) {
        int digit = 0;
        for (int weight = 100; take_digits(text, 1, &digit); weight /= 10) {
            out->milliseconds += digit * weight;
            out->precision = 1;
        }
        if (out->precision != 1)
            return false;
    }
    return parts->tm_hour < 24 && parts->tm_min < 60 && parts->tm_sec <= 60;
}

static bool apply_zone(const char *zone, const struct written *written, int64_t *time)
{
    const int sign = *zone == '-' ? -1 : 1;
    int hours = 0;
    int minutes = 0;
    if (!take_one_of(&zone, "Zz") && !(take_one_of(&zone, "+-") && take_digits(&zone, 2, &hours) &&
                                       take_one_of(&zone, ":") && take_digits(&zone, 2, &minutes)))
        return false;
    const struct tm *parts = &written->parts;
    *time =
        day_of_date((struct date){parts->tm_year + 1900, parts->tm_mon + 1, parts->tm_mday}) * DAY +
        (parts->tm_hour - sign * hours) * HOUR + (parts->tm_min - sign * minutes) * MINUTE +
        parts->tm_sec * SECOND + written->milliseconds;
    return *zone == '\0' && hours < 24 && minutes < 60;
}

/* Days are added on the calendar, because around a clock change they are not 24 hours long. */
static int64_t apply_local_zone(const struct written *written, int days_later)
{
    struct tm parts = written->parts;
    parts.tm_mday += days_later;
    parts.tm_isdst = -1;
    return (int64_t)mktime(&parts) * SECOND + written->milliseconds;
}

bool clock_parse_rfc3339(const char *text, int64_t *time)
{
    struct written written = {0};
    return take_date(&text, &written) && take_one_of(&text, "Tt ") && take_time(&text, &written) &&
           apply_zone(text, &written, time) && *time >= 0 && *time <= LAST_TIME;
}

bool clock_parse_period(const char *text, int64_t now, struct period *period)
{
    struct written written = {.parts = local_parts(now)};
    const char *rest = text;
    const bool dated = take_date(&rest, &written);
    if (dated && !*rest) {
        *period = (struct period){apply_local_zone(&written, 0), apply_local_zone(&written, 1)};
        return true;
    }
    if (!dated)
        rest = text;
    if ((dated && !take_one_of(&rest, "Tt ")) || !take_time(&rest, &written))
        return false;
    if (*rest && !(dated && apply_zone(rest, &written, &period->start)))
        return false;
    if (!*rest)
        period->start = apply_local_zone(&written, 0);
    if (!dated && period->start > now)
        period->start = apply_local_zone(&written, -1);
    period->end = period->start + written.precision;
    return true;
}

static struct {
    bool on;
    char *zone_before; /* NULL if TZ was not set */
} utc_mode;

void clock_use_utc(bool utc)
{
    if (utc == utc_mode.on)
        return;
    if (utc)
        string_set(&utc_mode.zone_before, getenv("TZ"));
    if (utc || utc_mode.zone_before)
        setenv("TZ", utc ? "UTC0" : utc_mode.zone_before, 1);
    else
        unsetenv("TZ");
    tzset();
    utc_mode.on = utc;
}

bool clock_uses_utc(void)
{
    return utc_mode.on;
}
