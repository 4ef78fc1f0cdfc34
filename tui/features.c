/* What each feature hands to the framework. A new command, column or key goes into its feature's
 * table and needs nothing here; a new table or screen is listed here. */
#include "tui/audit/audit.h"
#include "tui/cli/run.h"
#include "tui/command/table.h"
#include "tui/demo/demo.h"
#include "tui/devices/devices.h"
#include "tui/doctor/doctor.h"
#include "tui/overview/overview.h"
#include "tui/sessions/sessions.h"
#include "tui/spend/spend.h"
#include "tui/staff/staff.h"
#include "tui/users/users.h"
#include "tui/vms/vms.h"

#define COMMANDS(...) ((const struct command *const[]){__VA_ARGS__, NULL})

/* In the order of --help. */
const struct command *const *const command_tables[] = {
    COMMANDS(&demo_command, &whoami_command),
    overview_commands,
    COMMANDS(&login_command, &doctor_command),
    context_commands,
    device_commands,
    session_commands,
    vm_commands,
    sandbox_commands,
    user_commands,
    enrollment_commands,
    staff_commands,
    authority_commands,
    spend_commands,
    audit_commands,
    COMMANDS(&google_status_command, &completion_command),
    NULL,
};

/* In the order of the tabs. */
const struct screen *const screens[] = {
    &overview_screen,    &devices_screen,    &users_screen, &vms_screen,    &sessions_screen,
    &enrollments_screen, &spend_screen,      &audit_screen, &admins_screen, &search_screen,
    &hosts_screen,       &stragglers_screen, NULL,
};

/* In the order of the help and the footer. A footer that is short of room keeps its first entries
 * and its last two. Of several bindings for one key, the first that applies is run. */
const struct binding *const key_tables[] = {
    movement_keys, picker_keys,  open_keys,   spend_keys,     search_keys,
    block_keys,    session_keys, vm_keys,     suspend_keys,   staff_keys,
    timeline_keys, output_keys,  person_keys, diagnosis_keys, after_block_keys,
    restore_keys,  list_keys,    alert_keys,  general_keys,   NULL,
};

const struct console_parts console_parts = {
    .home = &overview_screen,
    .search = &search_screen,
    .primary = &devices_screen,
    .picker = &choice_screen,
    .strip_columns = strip_columns,
    .is_alert = event_is_alert,
    .draw_alert = draw_alert,
};
