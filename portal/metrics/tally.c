#include "portal/metrics/tally.h"

#include "base/clock.h"
#include "portal/metrics/exposition.h"

#include <time.h>

static struct histogram commits;
static _Atomic int64_t failed_commits, webhook_waiting_since;

static int64_t microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

void stopwatch_start(struct stopwatch *stopwatch)
{
    stopwatch->since = microseconds();
}

int64_t stopwatch_stop(struct stopwatch *stopwatch)
{
    if (stopwatch->since)
        stopwatch->spent += microseconds() - stopwatch->since;
    stopwatch->since = 0;
    return stopwatch->spent;
}

void tally_commit(struct stopwatch *stopwatch, bool committed)
{
    histogram_note(&commits, stopwatch_stop(stopwatch));
    failed_commits += !committed;
}

void tally_webhook(int64_t waiting_since)
{
    webhook_waiting_since = waiting_since;
}

int64_t tally_webhook_waiting_since(void)
{
    return webhook_waiting_since;
}

void tally_describe(size_t connections, struct buf *out)
{
    family_add_histogram(family_begin(out, METRIC("commit_duration_seconds"), "histogram",
                                      "The time that the writer takes to commit."),
                         "", &commits);
    family_add(family_begin(out, METRIC("commit_failures_total"), "counter",
                            "Commits that failed, and whose changes were refused."),
               NULL, NULL, (double)failed_commits);
    gauge_add(out, METRIC("connections"), "Open connections to the API.", (double)connections);
    const int64_t since = webhook_waiting_since;
    gauge_add(out, METRIC("webhook_backlog_seconds"),
              "The age of the oldest alert that the webhook has not taken, or 0.",
              since ? in_seconds(GREATER(clock_now() - since, 1)) : 0);
}
