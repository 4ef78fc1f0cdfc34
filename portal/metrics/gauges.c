#include "portal/metrics/gauges.h"

#include "base/clock.h"
#include "base/crypto/pki.h"
#include "base/file.h"
#include "base/json.h"
#include "base/program.h"
#include "portal/audit/store.h"
#include "portal/backup/restore_store.h"
#include "portal/db/vitals.h"
#include "portal/google/source_store.h"
#include "portal/metrics/exposition.h"
#include "portal/query/list.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Each is a filter, so that it agrees with the console. None has to read every laptop or event. */
static const struct counted {
    const char *name;
    const char *help;
    const struct resource *resource;
    const char *filter;
} counted[] = {
    {METRIC("agents_in_contact"), "Agents that were heard in the last 25 seconds.", &vms_resource,
     "status:active seen:<25s"},
    {METRIC("agents_silent"), "Sandboxes that should run, and whose agent is not in contact.",
     &vms_resource, "status:active,expired wanted:running !seen:<25s"},
    {METRIC("unconfirmed_cuts"), "Revoked or held laptops whose cut a VM has not confirmed.",
     &devices_resource, "cut:unconfirmed"},
    {METRIC("open_sessions"), "Open SSH sessions.", &sessions_resource, "status:open"},
    {METRIC("pending_enrollments"), "Enrollments that wait for approval.", &enrollments_resource,
     "status:pending"},
};

static bool add_count(struct store *store, const struct counted *what, struct buf *out,
                      struct error *err)
{
    AUTO_FILTER struct filter filter = {0};
    int64_t count = 0;
    if (!filter_parse(&filter, what->resource, what->filter, store_now(store), err) ||
        !store_count(store, &(struct selection){what->resource, .filter = &filter}, &count, err))
        return false;
    gauge_add(out, what->name, what->help, (double)count);
    return true;
}

static void add_google(const json_t *sources, const struct vitals *vitals, struct buf *out)
{
    size_t i = 0;
    const json_t *source = NULL;
    struct family family = family_begin(out, METRIC("google_failing"), "gauge",
                                        "1 while that part of the work with Google has an error.");
    json_array_foreach (sources, i, source)
        family_add(family, "source", json_text(source, "name"), *json_text(source, "error") != 0);
    family = family_begin(out, METRIC("google_last_success_timestamp_seconds"), "gauge",
                          "When that part last succeeded, or 0.");
    json_array_foreach (sources, i, source)
        family_add(family, "source", json_text(source, "name"),
                   in_seconds(json_time(source, "last_success")));
    gauge_add(out, METRIC("google_provisioning_backlog"), "People who are being provisioned.",
              (double)vitals->provisioning);
}

bool gauges_of_store(const struct portal *portal, struct store *store, struct buf *out,
                     struct error *err)
{
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < COUNT(counted); i++)
        if (!add_count(store, &counted[i], &text, err))
            return false;
    int64_t seq = 0;
    struct vitals vitals;
    AUTO_JSON json_t *sources = store_sources(store, &portal->settings.google, err);
    AUTO_JSON json_t *restore = sources ? store_last_restore(store, err) : NULL;
    if (!restore || !store_last_seq(store, &seq, err) || !store_vitals(store, &vitals, err))
        return false;
    gauge_add(&text, METRIC("restore_pending"),
              "1 while it waits after a restore, and lets nobody in.",
              json_flag(restore, "waiting"));
    gauge_add(&text, METRIC("audit_last_seq"), "The seq of the latest audit event.", (double)seq);
    gauge_add(&text, METRIC("last_admin_expiry_timestamp_seconds"),
              "When no certificate with the role admin will be left, unless one is renewed.",
              in_seconds(vitals.last_admin_expires));
    if (json_array_size(sources))
        add_google(sources, &vitals, &text);
    buf_add(out, buf_text(&text));
    return true;
}

static void add_disk(const struct portal *portal, struct buf *out)
{
    struct statvfs disk;
    if (statvfs(portal->store_path, &disk) != 0)
        return;
    gauge_add(out, METRIC("disk_free_bytes"), "Room for this user on the store's file system.",
              (double)disk.f_bavail * (double)disk.f_frsize);
    gauge_add(out, METRIC("disk_size_bytes"), "The size of that file system.",
              (double)disk.f_blocks * (double)disk.f_frsize);
}

static void add_expiries(const struct portal *portal, const X509 *served, const X509 *sign_in,
                         struct buf *out)
{
    const struct family family =
        family_begin(out, METRIC("certificate_expiry_timestamp_seconds"), "gauge",
                     "When that certificate ends; of several, the first to.");
    family_add(family, "certificate", "server", in_seconds(cert_not_after(served)));
    family_add(family, "certificate", "authority",
               in_seconds(certs_not_after(portal_keys(portal)->serving.chain)));
    if (sign_in)
        family_add(family, "certificate", "sign_in", in_seconds(cert_not_after(sign_in)));
    AUTO_CERTS STACK_OF(X509) *cards =
        portal->cards ? X509_STORE_get1_all_certs(portal->cards) : NULL;
    if (cards)
        family_add(family, "certificate", "staff_ca", in_seconds(certs_not_after(cards)));
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* Under the names that Prometheus's own libraries use. */
static void add_process(int64_t started, struct buf *out)
{
    struct rusage usage = {0};
    struct rlimit files = {0};
    getrusage(RUSAGE_SELF, &usage);
    getrlimit(RLIMIT_NOFILE, &files);
    gauge_add(out, "process_start_time_seconds", "When it started.", in_seconds(started));
    gauge_add(out, "process_max_fds", "Its limit on descriptors.", (double)files.rlim_cur);
    family_add(family_begin(out, "process_cpu_seconds_total", "counter", "User and system time."),
               NULL, NULL, seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime));

    AUTO_ERROR struct error no_proc = {0};
    AUTO_FREE char *pages = file_read("/proc/self/statm", &no_proc);
    if (pages)
        gauge_add(out, "process_resident_memory_bytes", "Resident memory.",
                  strtod(pages + strcspn(pages, " "), NULL) * (double)sysconf(_SC_PAGESIZE));
}

void gauges_of_process(const struct portal *portal, int64_t started, const X509 *served,
                       const X509 *sign_in, struct buf *out)
{
    family_add(family_begin(out, METRIC("build_info"), "gauge", "Always 1."), "version", VERSION,
               1);
    add_disk(portal, out);
    add_expiries(portal, served, sign_in, out);
    add_process(started, out);
}
