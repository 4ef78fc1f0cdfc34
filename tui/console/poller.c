#include "tui/console/poller.h"

#include "base/clock.h"

/* Some changes have no event: a certificate expires, a laptop calls in. */
#define LONGEST_PAUSE (15 * SECOND)
#define PAUSE_AFTER_FAILURE SECOND
#define NOTICEABLE (SECOND / 10)

/* Cancelling closes the connection, and a new one costs two more round trips. */
#define WORTH_CANCELLING (SECOND / 2)

void poller_start(struct poller *poller, struct api *api, int64_t least_pause,
                  void (*answered)(void *context, json_t *body), void *context)
{
    *poller = (struct poller){api, least_pause, answered, .context = context};
}

void poller_stop(struct poller *poller)
{
    api_cancel(poller->call);
    timer_stop(&poller->wake);
    error_clear(&poller->error);
    poller->call = NULL;
}

void poller_invalidate(struct poller *poller)
{
    poller->outdated = true;
}

void poller_redirect(struct poller *poller)
{
    error_clear(&poller->error);
    if (clock_steady() - poller->asked_at > WORTH_CANCELLING)
        poller_stop(poller);
}

bool poller_due(struct poller *poller, bool urgent)
{
    if (poller->call)
        return false;
    const bool failed = poller->error.code != ERROR_NONE;
    const int64_t wait =
        (poller->outdated || failed ? poller->earliest : poller->latest) - clock_steady();
    if (wait <= 0 || (urgent && !failed))
        return true;
    timer_start(poller->api->loop, &poller->wake, wait);
    return false;
}

static void on_reply(void *context, json_t *body, const struct error *err)
{
    struct poller *poller = context;
    const int64_t now = clock_steady();
    const int64_t pause = GREATER(poller->least_pause, 2 * (now - poller->asked_at));
    poller->call = NULL;
    poller_stop(poller);
    poller->latest =
        now + GREATER(pause, poller->longest_pause ? poller->longest_pause : LONGEST_PAUSE);
    if (err) {
        error_copy(&poller->error, err);
        poller->earliest =
            err->code == ERROR_UNREACHABLE ? now + PAUSE_AFTER_FAILURE : poller->latest;
    } else {
        poller->earliest = now + pause;
        poller->answered(poller->context, body);
    }
}

void poller_send(struct poller *poller, const char *path)
{
    poller->outdated = false;
    poller->asked_at = clock_steady();
    poller->call =
        api_send(poller->api, &(struct api_request){path, .done = on_reply, .context = poller});
    timer_start(poller->api->loop, &poller->wake, NOTICEABLE);
}

bool poller_is_slow(const struct poller *poller)
{
    return poller->call && clock_steady() - poller->asked_at >= NOTICEABLE;
}
