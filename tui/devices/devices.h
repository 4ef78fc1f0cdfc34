/* Laptops and their attempts to enroll. */
#pragma once

#include "tui/command/change.h"
#include "tui/console/bindings.h"

extern const struct command *const device_commands[], *const enrollment_commands[];
extern const struct command devices_receipt_command, devices_timeline_command;
extern const struct screen devices_screen, enrollments_screen;
extern const struct binding block_keys[], timeline_keys[], after_block_keys[];

describe_fn describe_device_briefly, describe_device_in_a_line, describe_device_with_owner,
    describe_device_to_tell_apart, describe_enrollment_in_a_line;
/* The latest try of a blocked laptop, if there was one. */
void describe_attempt(struct sheet *sheet, const json_t *device);
enum tone tone_of_enrollment(const json_t *attempt);

/* The receipt of a revoke or hold. It adds nothing to the summary if no VM or staff certificate is
 * concerned. */
extern const struct status_poll receipt_of_change;

/* "Older record" or "Newer record", for one of the device's `other_records`. */
const char *record_age(const json_t *other, const json_t *device);
