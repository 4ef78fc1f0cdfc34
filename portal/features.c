#include "portal/features.h"

#include "portal/audit/refusals.h"
#include "portal/backup/routes.h"
#include "portal/devices/routes.h"
#include "portal/diagnosis/routes.h"
#include "portal/google/workers.h"
#include "portal/jobs/scheduler.h"
#include "portal/metrics/gauges.h"
#include "portal/staff/store.h"

/* Each table is at the end of the file that holds its handlers. */
extern const struct route health_routes[], authority_routes[], overview_routes[], search_routes[],
    enrollment_routes[], sign_in_routes[], device_routes[], vm_routes[], sandbox_routes[],
    vm_owner_routes[], session_routes[], sync_routes[], final_report_routes[], user_routes[],
    diagnosis_routes[], staff_routes[], backup_routes[], spend_routes[], budget_routes[],
    audit_routes[], google_routes[];

static const struct route *const routes[] = {health_routes,       authority_routes,
                                             overview_routes,     search_routes,
                                             enrollment_routes,   sign_in_routes,
                                             device_routes,       vm_routes,
                                             sandbox_routes,      vm_owner_routes,
                                             session_routes,      sync_routes,
                                             final_report_routes, user_routes,
                                             diagnosis_routes,    staff_routes,
                                             backup_routes,       spend_routes,
                                             budget_routes,       audit_routes,
                                             google_routes,       NULL};

extern const struct periodic_job disk_and_clock_job, audit_checkpoint_job, user_import_job,
    spend_review_job, spend_sweep_job, webhook_job, heartbeat_job, retention_job,
    unlogged_requests_job;

static const struct periodic_job *const jobs[] = {&disk_and_clock_job,    &audit_checkpoint_job,
                                                  &user_import_job,       &spend_review_job,
                                                  &spend_sweep_job,       &webhook_job,
                                                  &heartbeat_job,         &retention_job,
                                                  &unlogged_requests_job, NULL};

const struct features portal_features = {
    .routes = routes,
    .jobs = jobs,
    .find_card = store_find_card,
    .admit = restored_admit,
    .contact_is_due = devices_contact_is_due,
    .note_contact = devices_note_contact,
    .failure_handler_for = failure_handler_for,
    .log_refusal = refusal_log,
    .start_workers = google_workers_start,
    .wake_workers = google_workers_wake,
    .stop_workers = google_workers_stop,
    .store_gauges = gauges_of_store,
    .process_gauges = gauges_of_process,
};
