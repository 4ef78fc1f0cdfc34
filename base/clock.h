/* Times are milliseconds since 1970, UTC; spans are milliseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SECOND INT64_C(1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* The end of the year 9999, beyond which RFC 3339 cannot write. */
#define LAST_TIME INT64_C(253402300799999)

/* Two machines' clocks may differ by less than this without a warning. */
#define HARMLESS_SKEW MINUTE

/* Returned by value, so that `clock_rfc3339(t).text` can be an argument. Every format fits. */
struct time_text {
    char text[48];
};

int64_t clock_now(void);

/* For measuring spans: never jumps. */
int64_t clock_steady(void);

/* Makes UTC the local time of this process, for reading times as for writing them, or undoes that.
 */
void clock_use_utc(bool utc);
bool clock_uses_utc(void);

struct time_text clock_rfc3339(int64_t time);    /* 2026-03-01T14:02:11Z */
struct time_text clock_rfc3339_ms(int64_t time); /* 2026-03-01T14:02:11.250Z */
struct time_text clock_local(int64_t time);      /* 2026-03-01 16:02:11 */
struct time_text clock_local_time(int64_t time); /* 16:02:11 */
struct time_text clock_span_short(int64_t span); /* 12s, 19h, 41d */
struct time_text clock_span_words(int64_t span); /* 2 days */

/* "2 days ago" or "in 19 hours". */
struct time_text clock_relative(int64_t time, int64_t now);

/* A number and one of the units s, m, h, d, w. */
bool clock_parse_span(const char *text, int64_t *span);
bool clock_parse_rfc3339(const char *text, int64_t *time);

/* The stretch of time that a date or time names: a date is a whole day, 14:00 a whole minute. */
struct period {
    int64_t start;
    int64_t end; /* not included */
};

/* Reads RFC 3339, or a local date, date and time, or clock time. A clock time alone is the most
 * recent such time, since nothing is recorded in the future. */
bool clock_parse_period(const char *text, int64_t now, struct period *period);
