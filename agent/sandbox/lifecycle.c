#include "agent/sandbox/lifecycle.h"

#include "agent/kinds/kind.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const users_folders[] = {AGENT_HOME_FOLDER, AGENT_TMP_FOLDER, AGENT_TMUX_FOLDER};

void lifecycle_open(struct lifecycle *lifecycle)
{
    AUTO_FREE char *path = path_join(lifecycle->settings->folder, AGENT_LIFECYCLE_FILE);
    lifecycle->record = json_load_file(path, 0, NULL);
}

void lifecycle_close(struct lifecycle *lifecycle)
{
    subprocess_cancel(&lifecycle->wiper);
    error_clear(&lifecycle->failure);
    json_release(&lifecycle->record);
}

bool lifecycle_is_over(const struct lifecycle *lifecycle, const struct desired_state *desired,
                       const char *boot)
{
    return lifecycle->record && (json_flag(lifecycle->record, "ended") ||
                                 desired->generation > json_number(lifecycle->record, "number") ||
                                 !text_equal(boot, json_text(lifecycle->record, "boot")));
}

/* Writes durably, or after a crash an ephemeral home could be taken for a lasting one. */
bool lifecycle_set(struct lifecycle *lifecycle, const char *key, json_t *value, struct error *err)
{
    const bool same = json_equal(json_object_get(lifecycle->record, key), value);
    json_object_set_new(lifecycle->record, key, value);
    if (same && !lifecycle->unsaved)
        return true;
    AUTO_FREE char *text = json_encode(lifecycle->record);
    lifecycle->unsaved =
        !file_write_in(lifecycle->settings->folder, AGENT_LIFECYCLE_FILE, text, FILE_PRIVATE, err);
    return !lifecycle->unsaved;
}

bool lifecycle_begin(struct lifecycle *lifecycle, const struct desired_state *desired,
                     const char *boot, struct error *err)
{
    if (!lifecycle->record)
        lifecycle->record = json_pack(
            "{sssosbsO?sssIsI}", "boot", boot, "started", json_from_time(clock_now()), "ephemeral",
            desired->ephemeral && kind_of(lifecycle->settings)->can_be_ephemeral, "folders",
            desired->folders, "epoch", desired->epoch, "witnessed", (json_int_t)desired->witnessed,
            "concerns", (json_int_t)desired->concerns);

    /* Always take the portal's number, since a restored portal counts on from a lower one. */
    return lifecycle_set(lifecycle, "number", json_integer(desired->generation), err);
}

static void forget(struct lifecycle *lifecycle)
{
    AUTO_FREE char *path = path_join(lifecycle->settings->folder, AGENT_LIFECYCLE_FILE);
    unlink(path);
    json_release(&lifecycle->record);
    error_clear(&lifecycle->failure);
}

enum set_aside_cause lifecycle_set_aside_cause(const struct lifecycle *lifecycle,
                                               const struct desired_state *desired,
                                               const char *boot)
{
    const json_t *record = lifecycle->record;
    if (desired->staff_stopped)
        return SET_ASIDE_STAFF_STOP;
    if (!json_object_get(record, "concerns"))
        return SET_ASIDE_UPGRADED;
    if (!text_equal(json_text(record, "epoch"), desired->epoch) ||
        json_number(record, "witnessed") != desired->witnessed)
        return SET_ASIDE_PORTAL_RESTORED;
    if (desired->in_question || json_number(record, "concerns") != desired->concerns)
        return SET_ASIDE_CONCERN;
    if (desired->generation > json_number(record, "number"))
        return SET_ASIDE_NO;
    return text_equal(boot, json_text(record, "boot")) ? SET_ASIDE_PORTAL_RESTORED
                                                       : SET_ASIDE_HOST_RESTARTED;
}

static bool holds_files(const struct lifecycle *lifecycle)
{
    AUTO_FREE char *home = path_join(lifecycle->settings->folder, AGENT_HOME_FOLDER);
    AUTO_FREE char *tmp = path_join(lifecycle->settings->folder, AGENT_TMP_FOLDER);
    return !folder_is_empty(home) || !folder_is_empty(tmp);
}

/* The caller frees it. */
static char *place_of(const struct lifecycle *lifecycle, const char *id)
{
    return xasprintf("%s/" AGENT_SET_ASIDE_FOLDER "/%s", lifecycle->settings->folder, id);
}

static json_t *unused_id(const struct lifecycle *lifecycle, enum set_aside_cause cause)
{
    for (int64_t time = clock_now();; time += SECOND) {
        AUTO_FREE char *id = set_aside_id(time, cause);
        AUTO_FREE char *place = place_of(lifecycle, id);
        if (!file_exists(place))
            return json_string(id);
    }
}

/* Only the agent's user can enter the new folder. A move that a crash interrupted is completed. */
static bool set_aside(const struct lifecycle *lifecycle, const char *id, struct error *err)
{
    AUTO_FREE char *place = place_of(lifecycle, id);
    if (!folder_create(place, err))
        return false;
    for (size_t i = 0; i < COUNT(users_folders); i++) {
        AUTO_FREE char *from = path_join(lifecycle->settings->folder, users_folders[i]);
        AUTO_FREE char *to = path_join(place, users_folders[i]);
        if ((chmod(from, S_IRWXU) != 0 || rename(from, to) != 0) && errno != ENOENT)
            return fail(err, ERROR_FAILED, "cannot move %s to %s: %s", from, to, strerror(errno));
    }
    LOG(INFO, "home set aside", LOG_TEXT("folder", place));
    return true;
}

static void on_wiper_end(void *context, const struct error *failure)
{
    struct lifecycle *lifecycle = context;
    if (failure)
        error_copy(&lifecycle->failure, failure);
    else
        forget(lifecycle);
    lifecycle->ended(lifecycle->context);
}

static void start_wiper(struct lifecycle *lifecycle)
{
    AUTO_STRLIST struct strlist names = {0};
    for (size_t i = 0; i < COUNT(users_folders); i++)
        strlist_add(&names, users_folders[i]);
    error_clear(&lifecycle->failure);
    lifecycle->wiper = (struct subprocess){lifecycle->loop, on_wiper_end, .context = lifecycle};
    subprocess_start_removal(&lifecycle->wiper, lifecycle->settings->folder, &names,
                             &lifecycle->failure);
}

bool lifecycle_end(struct lifecycle *lifecycle, enum set_aside_cause cause)
{
    if (lifecycle->record && !json_flag(lifecycle->record, "ephemeral"))
        forget(lifecycle);
    if (!lifecycle->record || lifecycle->wiper.pid)
        return !lifecycle->record;

    /* The first decision is final, so that a half-deleted home is never used again. It is carried
     * out even if a full disk keeps it from being saved. */
    if (!json_flag(lifecycle->record, "ended") && cause != SET_ASIDE_NO && holds_files(lifecycle))
        json_object_set_new(lifecycle->record, "set_aside", unused_id(lifecycle, cause));
    AUTO_ERROR struct error unsaved = {0};
    lifecycle_set(lifecycle, "ended", json_true(), &unsaved);
    const char *id = json_text(lifecycle->record, "set_aside");
    if (!*id) {
        start_wiper(lifecycle);
    } else if (set_aside(lifecycle, id, &lifecycle->failure)) {
        forget(lifecycle);
        lifecycle->ended(lifecycle->context);
    }
    return !lifecycle->record;
}

void lifecycle_leave(struct lifecycle *lifecycle)
{
    if (!json_flag(lifecycle->record, "ephemeral") && lifecycle->record)
        forget(lifecycle);
}
