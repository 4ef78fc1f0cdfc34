/* The audit log. */
#pragma once

#include "tui/console/bindings.h"

extern const struct command *const audit_commands[];
extern const struct command audit_verify_command, audit_export_command, audit_import_command,
    audit_check_command;
extern const struct screen audit_screen;
extern const struct binding alert_keys[];

/* The columns of the few latest events under the other screens. */
extern const struct column strip_columns[];

describe_fn describe_event_in_a_line;

/* An alert is a blocked laptop trying again, a large outflow, or a rollback of the portal. */
bool event_is_alert(const json_t *event);
void draw_alert(const json_t *event, struct area *line, struct style style);

/* For a command that has read the log up to `seq`: fails it if the next event has just been
 * archived. */
bool stop_if_archived(struct invocation *invocation, const json_t *reply, int64_t seq);
