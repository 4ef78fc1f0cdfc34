/* Rows in words, as lines of a sheet: the same for details, dialogs and `show`. */
#pragma once

#include "api/model/resource.h"
#include "widgets/sheet.h"

typedef void describe_fn(struct sheet *sheet, const json_t *row, int64_t now);

/* In the resource's own words if it has them, or else as every field that has a value. */
void describe_row(struct sheet *sheet, const struct resource *resource, const json_t *row,
                  int64_t now);

describe_fn describe_certificate;
describe_fn describe_device, describe_device_briefly;
describe_fn describe_device_in_a_line, describe_device_with_owner, describe_device_to_tell_apart;
describe_fn describe_vm, describe_vm_in_a_line, describe_session, describe_session_in_a_line;
describe_fn describe_event_in_a_line;
/* These take a whole reply. */
describe_fn describe_overview, describe_diagnosis, describe_diagnosis_briefly;
describe_fn describe_user, describe_user_in_a_line;
describe_fn describe_admin_in_a_line, describe_enrollment_in_a_line;

/* The latest try of a blocked laptop, if there was one. */
void describe_attempt(struct sheet *sheet, const json_t *device);

enum tone tone_of_status(const char *status);
enum tone tone_of_user(const json_t *user);
enum tone tone_of_enrollment(const json_t *attempt);
enum tone tone_of_vm(const json_t *vm);
enum tone tone_of_session(const json_t *session);
enum tone tone_of_event(const json_t *event);

/* The clock time for today, and the date with it for any other day. The caller frees it. */
char *time_in_brief(int64_t time, int64_t now);

/* A fact with both the age and the local time; none for a time of 0. */
void describe_time(struct sheet *sheet, const char *label, int64_t time, int64_t now);

/* The values of those fields that the row has, joined. The caller frees the result. */
char *join_fields(const json_t *row, const char *separator, const char *const *fields);
#define FIELDS(...) ((const char *const[]){__VA_ARGS__, NULL})
