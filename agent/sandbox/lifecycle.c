#include "agent/sandbox/lifecycle.h"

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

void life_open(struct life *life)
{
    AUTO_FREE char *path = path_join(life->settings->folder, AGENT_LIFE_FILE);
    life->record = json_load_file(path, 0, NULL);
}

void life_close(struct life *life)
{
    remover_close(&life->wiper);
    json_release(&life->record);
}

bool life_is_over(const struct life *life, const struct orders *orders, const char *boot)
{
    return life->record && (json_flag(life->record, "ended") ||
                            orders->life > json_number(life->record, "number") ||
                            !text_equal(boot, json_text(life->record, "boot")));
}

/* Durably, or a crash of the machine could make an ephemeral home last. */
bool life_set(struct life *life, const char *key, json_t *value, struct error *err)
{
    const bool same = json_equal(json_object_get(life->record, key), value);
    json_object_set_new(life->record, key, value);
    if (same && !life->unsaved)
        return true;
    AUTO_FREE char *text = json_encode(life->record);
    life->unsaved =
        !file_write_in(life->settings->folder, AGENT_LIFE_FILE, text, FILE_PRIVATE, err);
    return !life->unsaved;
}

bool life_begin(struct life *life, const struct orders *orders, const char *boot, struct error *err)
{
    if (!life->record)
        life->record =
            json_pack("{sssosbsO?sssIsI}", "boot", boot, "started", json_from_time(clock_now()),
                      "ephemeral", orders->ephemeral && agent_is_container(life->settings),
                      "folders", orders->folders, "epoch", orders->epoch, "witnessed",
                      (json_int_t)orders->witnessed, "concerns", (json_int_t)orders->concerns);

    /* The number of a portal that has been restored is lower, and counts on from there. */
    return life_set(life, "number", json_integer(orders->life), err);
}

static void forget(struct life *life)
{
    AUTO_FREE char *path = path_join(life->settings->folder, AGENT_LIFE_FILE);
    unlink(path);
    json_release(&life->record);
    error_clear(&life->wiper.failure);
}

enum set_aside_cause life_judge_end(const struct life *life, const struct orders *orders,
                                    const char *boot)
{
    const json_t *record = life->record;
    if (orders->staff_stopped)
        return SET_ASIDE_STAFF_STOP;
    if (!json_object_get(record, "concerns"))
        return SET_ASIDE_UPGRADED;
    if (!text_equal(json_text(record, "epoch"), orders->epoch) ||
        json_number(record, "witnessed") != orders->witnessed)
        return SET_ASIDE_PORTAL_RESTORED;
    if (orders->in_question || json_number(record, "concerns") != orders->concerns)
        return SET_ASIDE_CONCERN;
    if (orders->life > json_number(record, "number"))
        return SET_ASIDE_NO;
    return text_equal(boot, json_text(record, "boot")) ? SET_ASIDE_PORTAL_RESTORED
                                                       : SET_ASIDE_HOST_RESTARTED;
}

static bool holds_files(const struct life *life)
{
    AUTO_FREE char *home = path_join(life->settings->folder, AGENT_HOME_FOLDER);
    AUTO_FREE char *tmp = path_join(life->settings->folder, AGENT_TMP_FOLDER);
    return !folder_is_empty(home) || !folder_is_empty(tmp);
}

/* The caller frees it. */
static char *place_of(const struct life *life, const char *id)
{
    return xasprintf("%s/" AGENT_SET_ASIDE_FOLDER "/%s", life->settings->folder, id);
}

static json_t *unused_id(const struct life *life, enum set_aside_cause cause)
{
    for (int64_t time = clock_now();; time += SECOND) {
        AUTO_FREE char *id = set_aside_id(time, cause);
        AUTO_FREE char *place = place_of(life, id);
        if (!file_exists(place))
            return json_string(id);
    }
}

/* Only the agent's user can enter the new folder. After a crash, the rest is moved to the same. */
static bool set_aside(const struct life *life, const char *id, struct error *err)
{
    AUTO_FREE char *place = place_of(life, id);
    if (!folder_create(place, err))
        return false;
    for (size_t i = 0; i < COUNT(users_folders); i++) {
        AUTO_FREE char *from = path_join(life->settings->folder, users_folders[i]);
        AUTO_FREE char *to = path_join(place, users_folders[i]);
        if ((chmod(from, S_IRWXU) != 0 || rename(from, to) != 0) && errno != ENOENT)
            return fail(err, ERROR_FAILED, "cannot move %s to %s: %s", from, to, strerror(errno));
    }
    LOG(INFO, "home set aside", LOG_TEXT("folder", place));
    return true;
}

static void on_wiper_end(void *context)
{
    struct life *life = context;
    if (life->wiper.failure.code == ERROR_NONE)
        forget(life);
    life->ended(life->context);
}

static void start_wiper(struct life *life)
{
    AUTO_STRLIST struct strlist names = {0};
    for (size_t i = 0; i < COUNT(users_folders); i++)
        strlist_add(&names, users_folders[i]);
    life->wiper.loop = life->loop;
    life->wiper.ended = on_wiper_end;
    life->wiper.context = life;
    remover_start(&life->wiper, life->settings->folder, &names);
}

bool life_end(struct life *life, enum set_aside_cause cause)
{
    if (life->record && !json_flag(life->record, "ephemeral"))
        forget(life);
    if (!life->record || life->wiper.pid)
        return !life->record;

    /* The first decision stands, so that half a home is never taken up again. It is carried out
     * even if a full disk keeps it from being saved. */
    if (!json_flag(life->record, "ended") && cause != SET_ASIDE_NO && holds_files(life))
        json_object_set_new(life->record, "set_aside", unused_id(life, cause));
    AUTO_ERROR struct error unsaved = {0};
    life_set(life, "ended", json_true(), &unsaved);
    const char *id = json_text(life->record, "set_aside");
    if (!*id) {
        start_wiper(life);
    } else if (set_aside(life, id, &life->wiper.failure)) {
        forget(life);
        life->ended(life->context);
    }
    return !life->record;
}

void life_leave(struct life *life)
{
    if (!json_flag(life->record, "ephemeral") && life->record)
        forget(life);
}
