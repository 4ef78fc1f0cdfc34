#include "demo/seed.h"

#include "base/file.h"
#include "demo/history.h"
#include "demo/process.h"
#include "demo/spend.h"
#include "portal/audit/store.h"
#include "portal/backup/recovery_key.h"
#include "portal/backup/recovery_store.h"
#include "portal/db/store.h"
#include "portal/enrollment/store.h"
#include "portal/portal.h"
#include "portal/staff/store.h"
#include "portal/users/store.h"
#include "portal/vms/store.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Replaying the history, step by step, through the store functions that the portal's handlers use.
 */

struct replay {
    const struct portal *portal;
    const struct organisation *organisation;
    struct store *store; /* in a transaction */
    struct rng rng;
    bool *has_moved; /* for each device, and false at first */
};

static const char *const hold_reasons[] = {"left on a train", "mislaid in the office",
                                           "sent for repair", "unusual sign-in, checking"};
static const char *const revoke_reasons[] = {"lost", "stolen from a car", "replaced",
                                             "returned to IT", "water damage"};

/* The device that a step is about, with its owner calling from where it then was. */
struct scene {
    struct store *store;
    struct replay *replay;
    const struct device *device;
    struct actor owner;
};

struct serial {
    char text[33];
};

static struct serial new_serial(const struct scene *scene)
{
    struct serial serial;
    rng_spell(&scene->replay->rng, "0123456789ABCDEF", serial.text, sizeof serial.text);
    return serial;
}

static int64_t new_expiry(const struct scene *scene)
{
    return store_now(scene->store) + scene->replay->organisation->certificate_life;
}

static struct actor actor_of(enum staff_member member)
{
    return (struct actor){staff[member].email, staff[member].address, {1U << staff[member].role}};
}

static bool find(const struct scene *scene, struct holder *holder, struct error *err)
{
    return store_find_holder(scene->store, HOLDER_DEVICE, scene->device->id, holder, err);
}

static bool record(const struct scene *scene, enum event_type type, json_t *detail,
                   struct error *err)
{
    const struct event_draft draft = {type, scene->device->machine.name, scene->owner.name,
                                      scene->device->id, .detail = detail};
    return store_record(scene->store, &scene->owner, draft, err);
}

/* The code is the device's id. That is no secret, but the invite is spent before anyone is served.
 */
static bool invite(const struct scene *scene, struct error *err)
{
    bool has_had_device = false;
    if (!store_user_has_had_device(scene->store, scene->owner.name, &has_had_device, err))
        return false;
    const struct actor by = actor_of(has_had_device ? STAFF_SECURITY : STAFF_HELPDESK);
    return store_add_invite(scene->store, &by, scene->owner.name, scene->device->id,
                            store_now(scene->store) + scene->replay->portal->settings.invite_life,
                            err);
}

static struct laptop laptop_of(const struct machine *machine)
{
    return (struct laptop){machine->name, machine->model, machine->os, machine->serial};
}

static bool enroll_as(const struct scene *scene, const char *reference, struct error *err)
{
    const struct serial serial = new_serial(scene);
    const struct enrolled_device device = {
        scene->device->id, scene->owner.name, laptop_of(&scene->device->machine),
        new_expiry(scene), serial.text,       reference};
    return store_enroll_device(scene->store, &scene->owner, &device, err);
}

static bool enroll(const struct scene *scene, struct error *err)
{
    return enroll_as(scene, NULL, err);
}

static bool enroll_invited(const struct scene *scene, struct error *err)
{
    const char *id = scene->device->id;
    struct invite found = {0};
    if (!store_find_invite(scene->store, id, &found, err))
        return false;
    free(found.user);
    AUTO_FREE char *reference = xasprintf("%.4s-%.4s", id + 12, id + 8);
    const struct enrollment attempt = {
        .reference = reference,
        .user = scene->owner.name,
        .laptop = laptop_of(&scene->device->machine),
        .invite = found.rowid,
        .expires = store_now(scene->store) + scene->replay->portal->settings.enrollment_life,
    };
    bool used = false;
    return store_start_enrollment(scene->store, &scene->owner, &attempt, err) &&
           store_use_invite(scene->store, found.rowid, &used, err) &&
           enroll_as(scene, reference, err) &&
           store_finish_enrollment(scene->store, &attempt, id, err);
}

/* The last renewal overwrites all that this would change in the device's row. */
static bool routine(const struct scene *scene, struct error *err)
{
    if (rng_chance(&scene->replay->rng, 70))
        return record(scene, EVENT_DEVICE_SEEN, NULL, err);
    return record(scene, EVENT_DEVICE_RENEWED,
                  json_pack("{ss}", "certificate", new_serial(scene).text), err);
}

static bool renew(const struct scene *scene, struct error *err)
{
    AUTO_HOLDER struct holder holder = {0};
    return find(scene, &holder, err) &&
           store_renew_device(scene->store, &scene->owner, &holder, new_expiry(scene),
                              new_serial(scene).text, err);
}

static bool call(const struct scene *scene, struct error *err)
{
    AUTO_HOLDER struct holder holder = {0};
    return find(scene, &holder, err) &&
           store_note_contact(scene->store, &scene->owner, &holder, err);
}

static bool change(const struct scene *scene, enum staff_member member, store_change_fn *how,
                   const char *reason, struct error *err)
{
    const struct actor by = actor_of(member);
    bool changed = false;
    return how(scene->store,
               &(struct change){&by, scene->device->id, reason,
                                .lease = scene->replay->portal->settings.lease},
               &changed, err);
}

static bool hold(const struct scene *scene, struct error *err)
{
    const char *reason = hold_reasons[rng_index(&scene->replay->rng, COUNT(hold_reasons))];
    return change(scene, STAFF_HELPDESK, store_hold_device, reason, err);
}

static bool release(const struct scene *scene, struct error *err)
{
    return change(scene, STAFF_HELPDESK, store_release_device, "found", err);
}

static bool revoke(const struct scene *scene, struct error *err)
{
    const char *reason = revoke_reasons[rng_index(&scene->replay->rng, COUNT(revoke_reasons))];
    return change(scene, STAFF_SECURITY, store_revoke_device, reason, err);
}

static bool refusal(const struct scene *scene, struct error *err)
{
    const bool held = scene->device->fate == FATE_HELD;
    const char *reason = error_code_name(held ? ERROR_HOLDER_HELD : ERROR_HOLDER_REVOKED);
    return store_note_refused_device(scene->store, scene->device->id, scene->owner.address,
                                     store_now(scene->store), err) &&
           record(scene, EVENT_ACCESS_REFUSED,
                  json_pack("{ssss}", "reason", reason, "request", "POST /v1/device/renew"), err);
}

static bool fail_to_enroll(const struct scene *scene, struct error *err)
{
    const char *id = scene->device->id;
    AUTO_FREE char *reference = xasprintf("%.4s-%.4s", id + 4, id + 12);
    const struct enrollment attempt = {.reference = reference,
                                       .user = scene->owner.name,
                                       .laptop = laptop_of(&scene->device->machine),
                                       .old_device = id,
                                       .expires = store_now(scene->store)};
    return store_start_enrollment(scene->store, &scene->owner, &attempt, err) &&
           store_fail_enrollment(scene->store, &scene->owner, &attempt, "this invite has expired",
                                 err);
}

static bool add_vm(const struct scene *scene, struct error *err)
{
    const struct organisation *organisation = scene->replay->organisation;
    const struct person *owner = &organisation->people[scene->device->owner];
    const struct actor by = {FIRST_ADMIN, .address = "192.0.2.10"};
    AUTO_FREE char *id = xasprintf("vm_%s", scene->device->id + 4);
    AUTO_FREE char *name = xasprintf("vm-%s-%s", owner->given, owner->family);
    const struct new_vm added = {id,           name,
                                 owner->email, "vm17.example.com:2222",
                                 .token = id,  .egress = scene->replay->portal->settings.egress};
    const struct joined_vm joined = {"vm", owner->given, "",
                                     .cert_expires = organisation->now + DAY};
    AUTO_HOLDER struct holder vm = {0};
    return store_add_vm(scene->store, &by, &added, err) &&
           store_find_holder(scene->store, HOLDER_VM, id, &vm, err) &&
           store_join_vm(scene->store, &(struct actor){.name = name}, &vm, &joined, err) &&
           store_note_vm_contact(scene->store, &vm,
                                 &(struct vm_contact){1, scene->replay->portal->settings.lease,
                                                      "running", .detail = ""},
                                 err);
}

static bool (*const plays[])(const struct scene *scene, struct error *err) = {
    [STEP_INVITE] = invite,   [STEP_ENROLL_INVITED] = enroll_invited,
    [STEP_ENROLL] = enroll,   [STEP_ROUTINE] = routine,
    [STEP_MOVE] = call,       [STEP_LAST_RENEWAL] = renew,
    [STEP_LAST_CALL] = call,  [STEP_HOLD] = hold,
    [STEP_RELEASE] = release, [STEP_REVOKE] = revoke,
    [STEP_REFUSAL] = refusal, [STEP_FAIL_TO_ENROLL] = fail_to_enroll,
    [STEP_ADD_VM] = add_vm,
};

static bool add_person(struct store *store, const struct person *person, struct error *err)
{
    const struct actor by = actor_of(STAFF_HELPDESK);
    AUTO_FREE char *project = project_of(person);
    const struct new_user user = {person->email, person->name, person->team->name,
                                  .project = project};
    return store_add_user(store, &by, &user, err);
}

/* From the ranges that RFC 5737 keeps for documentation. */
static char *address_of(size_t device, bool has_moved)
{
    static const char *const networks[] = {"192.0.2", "198.51.100", "203.0.113"};
    struct rng rng = {device};
    const size_t network = (rng_index(&rng, COUNT(networks)) + has_moved) % COUNT(networks);
    return xasprintf("%s.%zu", networks[network], 20 + rng_index(&rng, 230));
}

static bool replay_step(struct replay *replay, const struct step *step, struct error *err)
{
    const struct organisation *organisation = replay->organisation;
    store_set_now(replay->store, step->time);
    if (step->kind == STEP_ADD_PERSON)
        return add_person(replay->store, &organisation->people[step->subject], err);

    if (step->kind == STEP_MOVE)
        replay->has_moved[step->subject] = true;
    const struct device *device = &organisation->devices[step->subject];
    AUTO_FREE char *address = address_of(step->subject, replay->has_moved[step->subject]);
    const struct actor owner = {organisation->people[device->owner].email, .address = address};
    return plays[step->kind](&(struct scene){replay->store, replay, device, owner}, err);
}

enum {
    STEPS_BETWEEN_REPORTS = 20000
};

static bool add_staff(const struct replay *replay, struct error *err)
{
    const int64_t now = replay->organisation->now;
    const struct actor by = {FIRST_ADMIN, "192.0.2.10", {1U << ROLE_ADMIN}};
    for (int i = 0; i < STAFF_COUNT; i++) {
        AUTO_JSON json_t *teams =
            i == STAFF_MANAGER ? json_pack("[ss]", "Research", "Platform") : NULL;
        const int64_t left =
            i == STAFF_ON_LEAVE ? 9 * DAY : replay->portal->settings.staff_certificate_life;
        const struct new_admin admin = {
            staff[i].id, staff[i].email, {1U << staff[i].role}, teams, .cert_expires = now + left};
        store_set_now(replay->store, now - HISTORY_SPAN + (i + 1) * (7 * MINUTE));
        if (!store_add_admin(replay->store, &by, &admin, err))
            return false;
    }
    return true;
}

/* The folder safe/ stands for the place, off the portal's host, where security keeps the key. */
static bool hand_over_recovery_key(const struct replay *replay, struct error *err)
{
    const struct staff *keeper = &staff[STAFF_SECURITY];
    AUTO_FREE char *made = path_join(replay->portal->folder, RECOVERY_FIRST_PRIVATE_FILE);
    AUTO_FREE char *safe = path_join(replay->portal->folder, "safe");
    AUTO_FREE char *kept = path_join(safe, "recovery-key.pem");
    AUTO_KEY EVP_PKEY *key = recovery_key_read_private(made, err);
    if (!key || !folder_create(safe, err))
        return false;
    if (rename(made, kept) != 0)
        return fail(err, ERROR_FAILED, "cannot write %s: %s", kept, strerror(errno));
    const struct actor by = {keeper->email, keeper->address, {1U << keeper->role}};
    return store_note_recovery_proof(replay->store, &by, recovery_key_id(key).text, err);
}

static bool play(struct replay *replay, const struct history *history, bool show_progress,
                 struct error *err)
{
    bool fine = true;
    bool shown = false;
    for (size_t i = 0; fine && i < history->count; i++) {
        if (show_progress && (i + 1) % STEPS_BETWEEN_REPORTS == 0) {
            fprintf(stderr, "\rSeeding: %3zu%%", i * 100 / history->count);
            shown = true;
        }
        fine = stop_requested() ? fail(err, ERROR_CANCELLED, "stopped while seeding")
                                : replay_step(replay, &history->steps[i], err);
    }
    if (shown)
        fputs("\r             \r", stderr);
    return fine;
}

bool seed_portal(const struct portal *portal, const struct organisation *organisation,
                 size_t events, bool show_progress, int64_t *last_seq, struct error *err)
{
    struct store *store = store_open(portal->store_path, STORE_WRITE, err);
    if (!store)
        return false;
    AUTO_HISTORY struct history history = history_plan(organisation, events);
    struct replay replay = {portal, organisation, store, .rng = {3},
                            .has_moved = xcalloc(organisation->device_count, sizeof(bool))};
    const bool seeded = store_set_bulk(store, true, err) && store_begin(store, err) &&
                        add_staff(&replay, err) && hand_over_recovery_key(&replay, err) &&
                        play(&replay, &history, show_progress, err) &&
                        spend_seed(store, organisation, err) && store_commit(store, err) &&
                        store_set_bulk(store, false, err) && store_last_seq(store, last_seq, err);
    free(replay.has_moved);
    store_close(store);
    return seeded;
}
