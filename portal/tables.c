/* The features' tables and SQL functions. Each is defined in its feature's store file, and listed
 * here so that portal/db/ and portal/query/ include no feature. */
#include "portal/query/table.h"

extern const struct table admins_table, devices_table, enrollments_table, events_table, hosts_table,
    receipts_table, sessions_table, stragglers_table, users_table, vms_table;
extern const struct sql_function enrollment_functions[], event_functions[], vm_functions[];

const struct table *const feature_tables[] = {
    &devices_table,  &enrollments_table, &users_table, &admins_table,
    &vms_table,      &stragglers_table,  &hosts_table, &sessions_table,
    &receipts_table, &events_table,      NULL,
};

const struct sql_function *const feature_functions[] = {enrollment_functions, event_functions,
                                                        vm_functions, NULL};
