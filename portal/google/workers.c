#include "portal/google/workers.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "portal/google/provision_store.h"
#include "portal/google/source_store.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define FIRST_REST (2 * SECOND)
#define LONGEST_REST (30 * MINUTE)

static const struct duty {
    enum source source;
    round_fn *round;
    const char *topic; /* optional: how the store's news starts that begins a round at once */
} duties[] = {
    {GOOGLE_PROVISIONING, provision_round, PROVISION_TOPIC},
    {GOOGLE_COMPUTE, power_round, "vm_"},
    {GOOGLE_BILLING, billing_round, NULL},
    {GOOGLE_LOGS, logs_round, NULL},
};

struct hand {
    const struct duty *duty; /* NULL if the settings leave it out */
    struct worker_kit kit;
    int wake_fd;
    pthread_t thread;
};

struct crew {
    struct google *google;
    struct quota log_quota;
    struct hand hands[COUNT(duties)];
};

/* False once the portal is stopping. */
static bool rest_for(const struct hand *hand, int64_t span)
{
    struct pollfd watched[] = {{hand->kit.portal->google->stop_fd, .events = POLLIN},
                               {hand->wake_fd, .events = POLLIN}};
    poll(watched, COUNT(watched), (int)LESSER(GREATER(span, 0), DAY));
    eventfd_read(hand->wake_fd, &(eventfd_t){0});
    return !watched[0].revents;
}

static void *work(void *context)
{
    struct hand *hand = context;
    hand->kit.client = client_new(hand->kit.portal->google);
    for (int64_t failures = 0, rest = 0; rest_for(hand, rest);) {
        AUTO_ERROR struct error err = {0};
        failures = hand->duty->round(&hand->kit, &rest, &err) ? 0 : failures + 1;
        if (!failures || err.code == ERROR_CANCELLED)
            continue;
        rest = backoff(failures, FIRST_REST, LONGEST_REST);
        error_prefix(&err, "%s", source_title(hand->duty->source));
        log_error(&err);
    }
    client_free(hand->kit.client);
    return NULL;
}

struct crew *crew_start(const struct portal *portal, struct pool *pool)
{
    if (!portal->google)
        return NULL;
    struct crew *crew = xcalloc(1, sizeof *crew);
    crew->google = portal->google;
    crew->log_quota = quota_new((size_t)portal->settings.google.logs_rate);
    for (size_t i = 0; i < COUNT(duties); i++) {
        struct hand *hand = &crew->hands[i];
        if (!source_is_on(&portal->settings.google, duties[i].source))
            continue;
        *hand = (struct hand){&duties[i],
                              {portal, pool, .log_quota = &crew->log_quota},
                              .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
        const int fault =
            hand->wake_fd < 0 ? errno : pthread_create(&hand->thread, NULL, work, hand);
        if (fault)
            fatal("cannot start a thread: %s", strerror(fault));
    }
    return crew;
}

static bool concerns(const struct duty *duty, const struct strlist *touched)
{
    for (size_t i = 0; duty && duty->topic && i < touched->count; i++)
        if (text_starts_with(touched->items[i], duty->topic))
            return true;
    return false;
}

void crew_wake(struct crew *crew, const struct strlist *touched)
{
    for (size_t i = 0; crew && i < COUNT(duties); i++)
        if (concerns(crew->hands[i].duty, touched))
            eventfd_write(crew->hands[i].wake_fd, 1);
}

void crew_stop(struct crew *crew)
{
    if (!crew)
        return;
    google_interrupt(crew->google);
    for (struct hand *hand = crew->hands; hand < crew->hands + COUNT(duties); hand++) {
        if (hand->duty) {
            pthread_join(hand->thread, NULL);
            close(hand->wake_fd);
        }
    }
    quota_free(&crew->log_quota);
    free(crew);
}
