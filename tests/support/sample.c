#include "tests/support/sample.h"

#include "demo/rng.h"
#include "demo/seed.h"
#include "portal/sessions/store.h"
#include "portal/vms/sandbox_store.h"
#include "portal/vms/store.h"

#include <string.h>

enum {
    DEVICES_PER_VM = 8,
    VISITS_PER_VM = 3,
};

/* Numbers are small, so that many rows tie in any order. */
static bool add_visit(struct store *store, const struct holder *vm, const struct holder *device,
                      struct rng *rng, struct error *err)
{
    static const char *const hosts[] = {"a.example.com", "b.example.com", "c.test:22", "d.test"};
    char id[] = "ses_12345678";
    rng_spell(rng, "0123456789", id + 4, sizeof id - 4);
    const int64_t started = store_now(store) - rng_between(rng, 1, 9) * HOUR;
    const struct session_report session = {id,
                                           "192.0.2.7",
                                           "7",
                                           started,
                                           rng_chance(rng, 50) ? started + MINUTE : 0,
                                           rng_between(rng, 0, 4),
                                           rng_between(rng, 0, 4000),
                                           .end_reason = "closed"};
    const struct host_report visit = {hosts[rng_index(rng, COUNT(hosts))],
                                      rng_chance(rng, 50) ? "egress is model" : NULL,
                                      rng_between(rng, 1, 4), started};
    return store_report_session(store, vm, device, &session, 0, err) &&
           store_note_host(store, vm, &visit, err);
}

char *sample_vm_id(const char *device_id)
{
    return xasprintf("vm%s", strchr(device_id, '_'));
}

static bool add_vm(struct store *store, const char *device_id, struct rng *rng, struct error *err)
{
    const struct actor by = {.name = FIRST_ADMIN};
    AUTO_HOLDER struct holder device = {0};
    AUTO_HOLDER struct holder vm = {0};
    AUTO_FREE char *id = sample_vm_id(device_id);
    if (!store_require_holder(store, HOLDER_DEVICE, device_id, &device, err))
        return false;
    const struct new_vm wanted = {id, id, device.email, "192.0.2.2:22", id, .egress = "model"};
    const struct joined_vm joined = {"container", "me", id,
                                     store_now(store) + rng_between(rng, -1, 4) * DAY};
    bool fine = store_add_vm(store, &by, &wanted, err) &&
                store_require_holder(store, HOLDER_VM, id, &vm, err) &&
                store_join_vm(store, &by, &vm, &joined, err);
    for (int i = 0; fine && i < VISITS_PER_VM; i++)
        fine = add_visit(store, &vm, &device, rng, err);
    return fine;
}

bool sample_open(struct sample *sample, const char *folder, size_t devices, struct error *err)
{
    const int64_t now = clock_now() / SECOND * SECOND;
    sample->organisation = organisation_invent(devices, devices / 2, now, DAY);
    if (!portal_create_dated(folder, FIRST_ADMIN, "", now - HISTORY_SPAN, err) ||
        !portal_open(&sample->portal, folder, err) ||
        !seed_portal(&sample->portal, &sample->organisation, 0, false, &(int64_t){0}, err) ||
        !(sample->store = store_open(sample->portal.store_path, STORE_WRITE, err)) ||
        !store_begin(sample->store, err))
        return false;
    store_set_now(sample->store, now);
    struct rng rng = {0};
    for (size_t i = 0; i < devices; i += DEVICES_PER_VM)
        if (!add_vm(sample->store, sample->organisation.devices[i].id, &rng, err))
            return false;
    return store_commit(sample->store, err);
}

void sample_close(struct sample *sample)
{
    store_close(sample->store);
    portal_close(&sample->portal);
    organisation_free(&sample->organisation);
}
