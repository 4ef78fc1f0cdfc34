/* The handlers that table.c names, by the file that holds them. */
#pragma once

#include "portal/dispatch/call.h"
#include "portal/query/list.h"

/* lists.c: for any resource */
route_handler rows_list, rows_count, rows_show;

/* The rows of the resource that this caller may see. */
struct selection rows_visible(const struct call *call, const struct resource *resource);

/* Parses the `q` parameter. */
bool rows_filter(const struct call *call, const struct resource *resource, struct filter *filter,
                 struct error *err);

/* changes.c: for any resource. rows_change makes the route's change to the one row in the path, or
 * to all of the body's `ids` or none. */
route_handler rows_resolve, rows_change;

/* As rows_resolve, for the list under that key of the body. */
bool rows_resolve_member(struct call *call, const char *member, struct error *err);

/* Adds the rows with those keys to the list. */
bool rows_fetch(const struct call *call, const struct resource *resource,
                const struct strlist *keys, json_t *rows, struct error *err);
/* The same, into a new list that becomes that member of the object. */
bool rows_attach(const struct call *call, const struct resource *resource,
                 const struct strlist *keys, json_t *object, const char *member, struct error *err);
/* Fails with a list of the rows that the name could mean. */
bool rows_refuse_ambiguous(const struct resource *resource, const char *name, const json_t *matches,
                           struct error *err);

/* identity.c */
route_handler identity_whoami, identity_authority, identity_sign_renewal, identity_renew;

/* devices.c */
route_handler devices_resolve, devices_block, devices_release, devices_receipts;
route_handler devices_addresses, devices_gaps;
/* Gives each of the devices its `receipt`, `not_known` and `other_records`. */
bool devices_add_receipts(const struct call *call, const json_t *devices, struct error *err);

/* vms.c, sync.c and ssh.c */
route_handler vms_add, vms_join, vms_renew, agent_sync, ssh_list_vms, ssh_mint;

/* final_report.c */
route_handler agent_final_report;

/* sandboxes.c and owner.c */
route_handler sandboxes_egress, sandboxes_allow, sandboxes_limit, sandboxes_connect;
route_handler sandboxes_disconnect, owner_start, owner_stop;

/* users.c */
route_handler users_add, users_set, users_invite;
/* The normalised address of a user who exists and is active. The caller frees it. */
char *users_require(const struct call *call, const char *typed, struct error *err);

/* people.c */
route_handler people_resolve, people_block, people_receipts, people_diagnose;

/* overview.c and search.c */
route_handler overview_show, search_everything;

/* admins.c */
route_handler admins_add, admins_renew, admins_resolve, admins_revoke;

/* enrollments.c and collect.c */
route_handler enrollments_start, enrollments_status, enrollments_finish, enrollments_approve;

/* sign_in.c */
route_handler sign_in_open, sign_in_discover, sign_in_send_on;
route_handler sign_in_return, sign_in_redeem, sign_in_hand_back;

/* events.c */
route_handler events_stream;

/* exports.c */
route_handler exports_record;

/* evidence.c */
route_handler evidence_checkpoint, evidence_chain;

/* people_import.c */
route_handler people_import_start, people_import_stage, people_import_accept, people_import_show;
