/* Rows in words, as lines of a sheet: the same for details, dialogs and `show`. */
#pragma once

#include "api/model/resource.h"
#include "widgets/sheet.h"

typedef void describe_fn(struct sheet *sheet, const json_t *row, int64_t now);

/* As its screen's `describe` has it, or else as every field that has a value. */
void describe_row(struct sheet *sheet, const struct resource *resource, const json_t *row,
                  int64_t now);

describe_fn describe_certificate;

enum tone tone_of_status(const char *status);

/* The clock time for today, and the date with it for any other day. The caller frees it. */
char *time_in_brief(int64_t time, int64_t now);

/* A fact with both the age and the local time; none for a time of 0. */
void describe_time(struct sheet *sheet, const char *label, int64_t time, int64_t now);

/* The values of those fields that the row has, joined. The caller frees the result. */
char *join_fields(const json_t *row, const char *separator, const char *const *fields);
#define FIELDS(...) ((const char *const[]){__VA_ARGS__, NULL})
