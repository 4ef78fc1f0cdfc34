#include "demo/behaviours.h"

#include "api/model/event.h"
#include "demo/spend.h"

#define RETRY_DELAY (2 * SECOND)

enum {
    MOST_JOINERS = 200,
    PICKING_TRIES = 8,
};

static bool is_working(const struct world *world, const struct device *device)
{
    const json_t *blocked = json_object_get(world->blocked, device->id);
    if (blocked && device->fate != FATE_EXPIRED)
        return json_is_false(blocked);
    return device->fate == FATE_ACTIVE;
}

/* A client for some laptop that is in use, or NULL if hardly any is. */
static struct sim_client *wake_laptop(struct world *world)
{
    const struct organisation *organisation = world->organisation;
    for (int try = 0; try < PICKING_TRIES; try++) {
        const struct device *device =
            &organisation->devices[rng_index(&world->rng, organisation->device_count)];
        if (is_working(world, device))
            return sim_client_start(&world->clients, HOLDER_DEVICE, device->id);
    }
    return NULL;
}

static json_t *body_with_csr(void)
{
    AUTO_KEY EVP_PKEY *key = key_generate();
    AUTO_FREE char *csr = csr_create(key);
    return json_pack("{ss}", "csr", csr);
}

static void renew(struct world *world)
{
    struct sim_client *laptop = wake_laptop(world);
    if (laptop)
        sim_client_send(laptop, "/v1/device/renew", body_with_csr(), NULL);
}

static void call_in(struct world *world)
{
    struct sim_client *laptop = wake_laptop(world);
    if (laptop)
        sim_client_send(laptop, "/v1/whoami", NULL, NULL);
}

static void call_in_as(struct world *world, const char *device)
{
    sim_client_send(sim_client_start(&world->clients, HOLDER_DEVICE, device), "/v1/whoami", NULL,
                    NULL);
}

static void finish_enrollment(struct sim_client *laptop, const json_t *attempt)
{
    AUTO_FREE char *path = api_path("enrollments", json_text(attempt, "reference"), "/finish");
    sim_client_send(laptop, path,
                    json_pack("{ssss}", "secret", json_text(laptop->notes, "secret"), "code",
                              json_text(attempt, "code")),
                    NULL);
}

static void start_enrollment(struct sim_client *helpdesk, const json_t *invite)
{
    struct sim_client *laptop = sim_client_start(helpdesk->clients, HOLDER_NONE, NULL);
    AUTO_WIPE char *secret = secret_token();
    json_set_text(laptop->notes, "secret", secret);
    json_t *body = body_with_csr();
    json_object_update(body, json_object_get(helpdesk->notes, "machine"));
    json_set_text(body, "secret_hash", secret_hash(secret).text);
    json_set_text(body, "invite", json_text(invite, "code"));
    sim_client_send(laptop, "/v1/enrollments", body, finish_enrollment);
}

static void invite_joiner(struct sim_client *helpdesk, const json_t *user)
{
    AUTO_FREE char *path = api_path("users", json_text(user, "email"), "/invite");
    sim_client_send(helpdesk, path, json_object(), start_enrollment);
}

static void add_joiner(struct world *world)
{
    if (world->joiners == MOST_JOINERS)
        return;
    world->joiners++;
    const struct person person = invent_person(world->organisation->inventor);
    const struct machine machine = invent_machine(world->organisation->inventor, &person);
    struct sim_client *helpdesk =
        sim_client_start(&world->clients, HOLDER_ADMIN, staff[STAFF_HELPDESK].id);
    json_object_set_new(helpdesk->notes, "machine",
                        json_pack("{ssssssss}", "name", machine.name, "model", machine.model, "os",
                                  machine.os, "serial", machine.serial));
    AUTO_FREE char *project = project_of(&person);
    sim_client_send(helpdesk, "/v1/users",
                    json_pack("{ssssssss}", "email", person.email, "name", person.name, "team",
                              person.team->name, "project", project),
                    invite_joiner);
}

static void retry_blocked(struct world *world)
{
    for (size_t i = 0; i < MOST_RETRIES; i++) {
        struct retry *retry = &world->retries[i];
        if (retry->device && clock_steady() >= retry->due) {
            call_in_as(world, retry->device);
            string_release(&retry->device);
        }
    }
}

const struct behaviour behaviours[] = {
    {2 * SECOND, renew},  {3 * SECOND, call_in},       {11 * SECOND, add_joiner},
    {SECOND, spend_some}, {SECOND / 4, retry_blocked},
};

const size_t behaviour_count = COUNT(behaviours);

/* With no free slot the laptop stays quiet, so that a mass revocation does not flood the tail. */
static void plan_retry(struct world *world, const char *device)
{
    for (size_t i = 0; i < MOST_RETRIES; i++) {
        if (!world->retries[i].device) {
            world->retries[i] = (struct retry){xstrdup(device), clock_steady() + RETRY_DELAY};
            return;
        }
    }
}

void world_notice(struct world *world, const json_t *event)
{
    const enum event_type type = event_type_named(json_text(event, "type"));
    const bool blocks = type == EVENT_DEVICE_REVOKED || type == EVENT_DEVICE_HELD;
    if (blocks || type == EVENT_DEVICE_RELEASED)
        json_object_set_new(world->blocked, json_text(event, "device"), json_boolean(blocks));
    if (blocks)
        plan_retry(world, json_text(event, "device"));
}

void world_free(struct world *world)
{
    sim_clients_cancel(&world->clients);
    json_release(&world->blocked);
    for (size_t i = 0; i < MOST_RETRIES; i++)
        string_release(&world->retries[i].device);
}
