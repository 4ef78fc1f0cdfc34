#include "demo/seed.h"

#include "base/file.h"
#include "demo/spend.h"
#include "demo/steps.h"
#include "demo/stop.h"
#include "portal/audit/store.h"
#include "portal/backup/recovery_key.h"
#include "portal/backup/recovery_store.h"
#include "portal/staff/store.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    STEPS_BETWEEN_REPORTS = 20000
};

static bool add_staff(const struct stage *stage, struct error *err)
{
    const int64_t now = stage->organisation->now;
    const struct actor by = {FIRST_ADMIN, "192.0.2.10", {1U << ROLE_ADMIN}};
    for (int i = 0; i < STAFF_COUNT; i++) {
        AUTO_JSON json_t *teams =
            i == STAFF_MANAGER ? json_pack("[ss]", "Research", "Platform") : NULL;
        const int64_t left =
            i == STAFF_ON_LEAVE ? 9 * DAY : stage->portal->settings.staff_certificate_life;
        const struct new_admin admin = {
            staff[i].id, staff[i].email, {1U << staff[i].role}, teams, .cert_expires = now + left};
        store_set_now(stage->store, now - HISTORY_SPAN + (i + 1) * (7 * MINUTE));
        if (!store_add_admin(stage->store, &by, &admin, err))
            return false;
    }
    return true;
}

/* The folder safe/ stands for the place, off the portal's host, where security keeps the key. */
static bool hand_over_recovery_key(const struct stage *stage, struct error *err)
{
    const struct staff *keeper = &staff[STAFF_SECURITY];
    AUTO_FREE char *made = path_join(stage->portal->folder, RECOVERY_FIRST_PRIVATE_FILE);
    AUTO_FREE char *safe = path_join(stage->portal->folder, "safe");
    AUTO_FREE char *kept = path_join(safe, "recovery-key.pem");
    AUTO_KEY EVP_PKEY *key = recovery_key_read_private(made, err);
    if (!key || !folder_create(safe, err))
        return false;
    if (rename(made, kept) != 0)
        return fail(err, ERROR_FAILED, "cannot write %s: %s", kept, strerror(errno));
    const struct actor by = {keeper->email, keeper->address, {1U << keeper->role}};
    return store_note_recovery_proof(stage->store, &by, recovery_key_id(key).text, err);
}

static bool play(struct stage *stage, const struct history *history, bool show_progress,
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
                                : step_play(stage, &history->steps[i], err);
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
    struct stage stage = {portal, organisation, store, .dice = {3},
                          .has_moved = xcalloc(organisation->device_count, sizeof(bool))};
    const bool seeded = store_set_bulk(store, true, err) && store_begin(store, err) &&
                        add_staff(&stage, err) && hand_over_recovery_key(&stage, err) &&
                        play(&stage, &history, show_progress, err) &&
                        spend_seed(store, organisation, err) && store_commit(store, err) &&
                        store_set_bulk(store, false, err) && store_last_seq(store, last_seq, err);
    free(stage.has_moved);
    store_close(store);
    return seeded;
}
