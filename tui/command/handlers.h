/* What table.c names, by the file that holds it. */
#pragma once

#include "tui/command/change.h"

typedef void command_handler(struct invocation *invocation);

/* rows.c: for any resource */
command_handler run_list, run_show, run_show_named;
extern const struct option_spec option_sort, option_limit, option_file, option_since;

/* For --file. The first opens it as the invocation's state, a struct output, and has the portal
 * record the export. The second ends the invocation, and says how many rows it has counted. */
bool start_saving(struct invocation *invocation, const char *filter,
                  void (*noted)(struct invocation *invocation, json_t *reply), struct error *err);
void finish_saving(struct invocation *invocation, const char *one, const char *many);

/* The operands as a filter for the portal. The caller frees it. */
char *operands_as_filter(const struct invocation *invocation, struct error *err);

/* overview.c */
command_handler run_overview, run_search, run_users_diagnose;
extern const struct option_spec option_device;

/* timeline.c */
#define TIMELINE_USUAL_SPAN "24h"
command_handler run_devices_timeline;
extern const struct option_spec option_markdown;

/* whoami.c */
command_handler run_whoami, run_admins_renew;

/* login.c, context.c and doctor.c */
command_handler run_login, run_context_add, run_context_use, run_context_list, run_doctor;
extern const struct option_spec option_fingerprint, option_no_browser;

/* devices.c and receipt.c */
command_handler run_devices_receipt;
extern const struct change device_revoking, device_holding, device_releasing;

/* vms.c and sessions.c */
command_handler run_vms_add;
extern const struct change vm_starting, vm_stopping, vm_discarding, vm_revoking, session_ending;
extern const struct option_spec option_user, option_address, option_ephemeral;

/* sandboxes.c */
command_handler run_vms_set;
extern const struct option_spec option_memory, option_disk, option_cpus, option_processes,
    option_idle;
extern const struct option_spec option_writable, option_as;

/* users.c */
command_handler run_users_add, run_users_set, run_users_invite;
extern const struct option_spec option_name, option_team, option_project, option_from;

/* people.c */
extern const struct change user_suspending, user_restoring, user_offboarding;

/* enrollments.c */
command_handler run_enrollments_approve;

/* admins.c */
command_handler run_admins_request, run_admins_add;
extern const struct option_spec option_role, option_csr, option_card;

/* admins_revoke.c */
command_handler run_admins_revoke;
extern const struct change admin_revoking;
extern const struct option_spec option_compromised, option_with_added;

/* "admins revoke ID ID", for those rows. The caller frees it. */
char *command_to_revoke(const json_t *admins);

/* audit.c */
command_handler run_audit_tail;
extern const struct option_spec option_after;

/* audit_verify.c and audit_export.c */
command_handler run_audit_verify, run_audit_check, run_audit_export;
extern const struct option_spec option_checkpoint, option_forget, option_thorough;
extern const struct option_spec option_until;

/* users_import.c */
command_handler run_users_import;
extern const struct option_spec option_suspend_missing, option_suspend_up_to;

/* completion.c */
command_handler run_completion;
extern const struct option_spec option_line;

/* demo.c */
command_handler run_demo;
extern const struct option_spec option_devices, option_events, option_fetch_sshd;
