/* Rows in words, as lines of a sheet: the same for details, dialogs and `show`. */
#pragma once

#include "api/model/resource.h"
#include "widgets/sheet.h"

typedef void describe_fn(struct sheet *sheet, const json_t *row, int64_t now);

/* Every field that has a value, by its label. */
void describe_fields(struct sheet *sheet, const struct resource *resource, const json_t *row,
                     int64_t now);

describe_fn describe_certificate;
describe_fn describe_device, describe_device_briefly;
describe_fn describe_device_in_a_line, describe_device_with_owner;
describe_fn describe_event_in_a_line;

enum tone tone_of_status(const char *status);
enum tone tone_of_event(const json_t *event);

/* The clock time for today, and the date with it for any other day. The caller frees it. */
char *time_in_brief(int64_t time, int64_t now);
