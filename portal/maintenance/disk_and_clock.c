/* Watching the portal's own disk and clock, and putting their faults on record. */
#include "base/clock.h"
#include "base/log.h"
#include "portal/audit/store.h"
#include "portal/db/reserve.h"
#include "portal/devices/receipts.h"
#include "portal/jobs/scheduler.h"

#include <stdlib.h>

#define LEAST_JUMP (5 * SECOND)

static bool record(struct job_state *job, enum event_type type, json_t *detail, struct error *err)
{
    return store_record(job->store, &(struct actor){.name = "portal"},
                        (struct event_draft){type, "portal", .detail = detail}, err);
}

static bool watch_disk(struct job_state *job, struct error *err)
{
    store_keep_reserve(job->store, job->portal->settings.disk_reserve_mb << 20);
    const bool full = store_is_full(job->store);
    if (full == json_flag(job->notes, "full"))
        return true;
    json_object_set_new(job->notes, "full", json_boolean(full));
    if (full)
        log_line("error: the disk is full, so the only changes taken are those that narrow access");
    else
        log_line("the disk has room again");
    store_use_reserve(job->store);
    return record(job, full ? EVENT_PORTAL_DISK_FULL : EVENT_PORTAL_DISK_FREED, NULL, err);
}

/* Whoever reads the log must be able to tell why its times leap, or run backwards. */
static bool watch_clock(struct job_state *job, struct error *err)
{
    const int64_t booted = store_booted(job->store);
    const int64_t before = json_number(job->notes, "booted");
    const int64_t jump = before ? booted - before : 0;
    if (llabs(jump) >= LEAST_JUMP) {
        log_line("warning: the clock was set %s by %s", jump > 0 ? "forward" : "back",
                 clock_span_words(llabs(jump)).text);
        store_use_reserve(job->store);
    }
    json_object_set_new(job->notes, "booted", json_integer(booted));
    return llabs(jump) < LEAST_JUMP ||
           record(job, EVENT_PORTAL_CLOCK_JUMPED,
                  json_pack("{sI}", "seconds", (json_int_t)(jump / SECOND)), err);
}

static bool watch(struct job_state *job, struct error *err)
{
    return watch_disk(job, err) && watch_clock(job, err) &&
           (store_is_full(job->store) || store_note_overdue_cuts(job->store, err));
}

const struct periodic_job disk_and_clock_job = {watch, LANE_WRITE, .interval = SECOND};
