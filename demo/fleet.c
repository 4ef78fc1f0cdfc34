#include "demo/fleet.h"

#include "api/tail.h"
#include "demo/behaviours.h"

#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* While the portal is slow to answer, no more calls are piled on it. */
enum {
    MOST_CLIENTS = 16
};

struct habit {
    const struct behaviour *behaviour;
    struct world *world;
    struct timer timer;
};

struct fleet {
    struct world world;
    char *last_seq;
    pthread_t thread;
    int stop_fd;
    bool stopping;
};

static void schedule(struct habit *habit, int64_t least, int64_t most)
{
    timer_start(habit->world->clients.loop, &habit->timer,
                rng_between(&habit->world->rng, least, most));
}

static void act(void *context)
{
    struct habit *habit = context;
    const int64_t interval = habit->behaviour->interval;
    if (sim_clients_tidy(&habit->world->clients) < MOST_CLIENTS)
        habit->behaviour->act(habit->world);
    schedule(habit, interval / 2, interval * 3 / 2);
}

static void on_event(void *context, json_t *event)
{
    world_notice(context, event);
}

static void on_stop(void *context, UNUSED int fd, UNUSED short events)
{
    struct fleet *fleet = context;
    fleet->stopping = true;
}

static void *run(void *context)
{
    struct fleet *fleet = context;
    struct world *world = &fleet->world;
    struct loop *loop = world->clients.loop;
    AUTO_IDENTITY struct identity reader =
        identity_mint(&world->clients, HOLDER_ADMIN, staff[STAFF_LOG_READER].id);
    struct api *api = api_new(loop, &reader);
    struct tail *tail = tail_start(
        api, &(struct tail_request){.after = fleet->last_seq, .event = on_event, .context = world});
    struct habit *habits = xcalloc(behaviour_count, sizeof *habits);
    for (size_t i = 0; i < behaviour_count; i++) {
        habits[i] = (struct habit){&behaviours[i], world, {.fire = act, .context = &habits[i]}};
        schedule(&habits[i], behaviours[i].interval / 4, behaviours[i].interval / 2);
    }

    loop_watch(loop, fleet->stop_fd, POLLIN, on_stop, fleet);
    while (!fleet->stopping)
        loop_turn(loop);

    for (size_t i = 0; i < behaviour_count; i++)
        timer_stop(&habits[i].timer);
    free(habits);
    tail_stop(tail);
    world_free(world);
    api_free(api);
    return NULL;
}

struct fleet *fleet_start(const struct portal *portal, const char *url,
                          const struct organisation *organisation, int64_t last_seq)
{
    struct fleet *fleet = xcalloc(1, sizeof *fleet);
    fleet->world = (struct world){.clients = {.loop = loop_new(), .portal = portal, .url = url},
                                  .organisation = organisation,
                                  .rng = {4},
                                  .blocked = json_object()};
    fleet->last_seq = xasprintf("%" PRId64, last_seq);
    fleet->stop_fd = eventfd(0, EFD_CLOEXEC);
    if (fleet->stop_fd < 0 || pthread_create(&fleet->thread, NULL, run, fleet) != 0)
        fatal("cannot start a thread");
    return fleet;
}

void fleet_stop(struct fleet *fleet)
{
    eventfd_write(fleet->stop_fd, 1);
    pthread_join(fleet->thread, NULL);
    close(fleet->stop_fd);
    loop_free(fleet->world.clients.loop);
    free(fleet->last_seq);
    free(fleet);
}
