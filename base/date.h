/* Calendar dates as numbers: a day counts from 1970-01-01, and a month from 1970-01. */
#pragma once

#include "base/clock.h"

struct date {
    int year, month, day;
};

/* From 1970 to 2099, and on the calendar. */
bool date_is_valid(struct date date);

/* A month or day past its range carries over: month 13 is next January. */
int day_of_date(struct date date);
struct date date_of_day(int day);

int month_of_day(int day);
int month_first_day(int month);

/* 0 for a Sunday. */
int day_weekday(int day);

struct time_text day_text(int day);     /* 2026-03-01 */
struct time_text month_text(int month); /* 2026-03 */
bool day_parse(const char *text, int *day);

/* 2026-03, or 202603 as a bill has it. */
bool month_parse(const char *text, int *month);
