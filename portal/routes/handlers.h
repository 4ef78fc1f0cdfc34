/* The handlers that table.c names, by the file that holds them. */
#pragma once

#include "portal/routes/call.h"
#include "portal/store/list.h"

/* lists.c: for any resource */
route_handler rows_list, rows_count, rows_show;

/* The rows of the resource that this caller may see. */
struct selection rows_visible(const struct call *call, const struct resource *resource);

/* Parses the `q` parameter. */
bool rows_filter(const struct call *call, const struct resource *resource, struct filter *filter,
                 struct error *err);

/* identity.c */
route_handler identity_whoami, identity_authority, identity_renew;

/* devices.c */
route_handler devices_resolve, devices_revoke, devices_hold, devices_release;

/* users.c */
route_handler users_add, users_invite;

/* admins.c */
route_handler admins_add;

/* enrollments.c */
route_handler enrollments_start, enrollments_finish;

/* events.c */
route_handler events_stream;
