/* SSH connections, as the agents report them. */
#pragma once

#include "api/model/event.h"
#include "base/strlist.h"
#include "portal/dispatch/change.h"
#include "portal/dispatch/holders.h"

/* SQL: how many open sessions have the row's id in that column. */
#define OPEN_SESSIONS(column, table)                                                               \
    "(SELECT count(*) FROM sessions WHERE " column " = " table ".id AND ended = 0)"

/* The `end_reason` of a session that a restore closed, until its agent reports on it again. */
#define END_BY_RESTORE "portal_restored"

struct session_report {
    const char *id;
    const char *address;
    const char *certificate;
    int64_t started;
    int64_t ended; /* 0 while it is open */
    int64_t bytes_in;
    int64_t bytes_out;
    const char *end_reason;
};

/* Opens, updates or closes the session. A device that takes more than `outflow_limit` bytes out
 * within about an hour, in one session or several, raises an alert; 0 turns that off. */
bool store_report_session(struct store *store, const struct holder *vm, const struct holder *device,
                          const struct session_report *report, int64_t outflow_limit,
                          struct error *err);

/* Asks the session's agent to end it. */
store_change_fn store_end_session;

/* Adds the ids of the device's sessions that have not been reported closed. */
bool store_open_sessions_of(struct store *store, const char *device_id, struct strlist *ids,
                            struct error *err);

/* Records an event between a device and a VM. It takes the reference to the detail. */
bool store_record_ssh(struct store *store, const struct actor *by, enum event_type type,
                      const struct holder *vm, const struct holder *device, json_t *detail,
                      struct error *err);

/* After a rollback, when the report of an end may have been lost. The agent then reports again
 * those that are still open. */
bool store_close_lost_sessions(struct store *store, const char *vm_id, struct error *err);
