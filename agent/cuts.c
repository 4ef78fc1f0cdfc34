#include "agent/cuts.h"

#include "base/log.h"
#include "base/text.h"

/* A restored or rolled-back portal has lower cut counts. Lower ours too, so that the cut of every
 * blocked device is carried out and confirmed again. */
static void follow_restore(struct spool *spool, const struct desired_state *desired)
{
    const bool restored =
        !text_equal(spool->epoch, desired->epoch) || spool->witnessed != desired->witnessed;
    spool->witnessed = desired->witnessed;
    string_set(&spool->epoch, desired->epoch);
    spool->unsaved = spool->unsaved || restored;

    /* A restored portal does not know which sessions are still open. */
    const char *session = NULL;
    json_t *report = NULL;
    json_object_foreach (restored ? spool->sessions : NULL, session, report)
        spool_add(spool, json_deep_copy(report));
    size_t i = 0;
    const json_t *device = NULL;
    json_array_foreach (desired->devices, i, device) {
        const char *id = json_text(device, "id");
        const int64_t most =
            restored && !json_flag(device, "allowed") ? 0 : json_number(device, "cuts");
        if (json_number(spool->cuts, id) > most)
            spool_set_cuts(spool, id, most);
    }
}

static void cut(json_t *pending, struct relay *relay, const char *device, int64_t cuts)
{
    const int64_t sessions = relay_cut_device(relay, device);
    const int64_t processes = sandbox_kill_device(relay->sandbox, device);
    if (!json_object_get(pending, device))
        json_object_set_new(pending, device, json_pack("{ssss}", "type", "cut", "device", device));
    json_t *report = json_object_get(pending, device);
    json_object_set_new(report, "cuts", json_integer(cuts));
    report_add_to(report, "sessions", sessions);
    report_add_to(report, "processes", processes);
}

void cuts_begin(json_t *pending, struct relay *relay)
{
    const struct desired_state *desired = relay->desired;
    follow_restore(relay->spool, desired);

    /* Compare counts, not `allowed`, to catch a hold that was released before the agent saw it. */
    size_t i = 0;
    const json_t *device = NULL;
    json_array_foreach (desired->devices, i, device) {
        const char *id = json_text(device, "id");
        const int64_t begun = GREATER(json_number(relay->spool->cuts, id),
                                      json_number(json_object_get(pending, id), "cuts"));
        if (json_number(device, "cuts") > begun)
            cut(pending, relay, id, json_number(device, "cuts"));
    }

    /* Whatever the counts say, a device that is not allowed may keep no process. */
    for (struct process_group *group = relay->sandbox->groups.first; group; group = group->next) {
        if (group->dying || !group->device || group_is_infra(group) ||
            json_flag(desired_state_device(desired, group->device), "allowed"))
            continue;
        relay_cut_device(relay, group->device);
        sandbox_kill_device(relay->sandbox, group->device);
    }
}

/* A group whose device is not known may have belonged to this device. */
static bool is_still_dying(const struct process_groups *groups, const char *device)
{
    for (const struct process_group *group = groups->first; group; group = group->next)
        if (group->dying && (!group->device || text_equal(group->device, device)))
            return true;
    return false;
}

/* The cut laptop could have handed work to any of these, such as another laptop's tmux server. */
static int64_t count_other_sessions(const struct process_groups *groups)
{
    int64_t count = 0;
    for (const struct process_group *group = groups->first; group; group = group->next)
        count += group->device && !group->dying && !group_is_infra(group);
    return count;
}

void cuts_confirm(json_t *pending, const struct process_groups *groups, struct spool *spool)
{
    const char *device = NULL;
    json_t *report = NULL;
    void *next = NULL;
    json_object_foreach_safe (pending, next, device, report) {
        if (is_still_dying(groups, device))
            continue;
        LOG(INFO, "laptop cut", LOG_TEXT("device", device),
            LOG_NUMBER("sessions", json_number(report, "sessions")),
            LOG_NUMBER("processes", json_number(report, "processes")));
        json_object_set_new(report, "others", json_integer(count_other_sessions(groups)));
        spool_set_cuts(spool, device, json_number(report, "cuts"));
        spool_add(spool, json_incref(report));
        spool->urgent_seq = spool->last_seq;
        json_object_del(pending, device);
    }
}
