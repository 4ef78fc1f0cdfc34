#include "agent/sandbox/set_aside.h"

#include "api/model/set_aside.h"
#include "base/file.h"
#include "base/log.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

static int is_home(const struct dirent *entry)
{
    return set_aside_cause_of(entry->d_name) != SET_ASIDE_NO;
}

/* Returns their ids, oldest first. An unreadable folder gives NULL, not an empty list. */
static json_t *list_homes(const struct agent_settings *settings)
{
    AUTO_FREE char *folder = path_join(settings->folder, AGENT_SET_ASIDE_FOLDER);
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_home, alphasort);
    json_t *ids = count >= 0 || errno == ENOENT ? json_array() : NULL;
    for (int i = 0; i < count; i++) {
        json_array_append_new(ids, json_string(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return ids;
}

/* A list is spooled only once at a time. It is sent again if the portal's next list still
 * differs. */
static bool is_spooled(const struct spool *spool, const json_t *ids)
{
    size_t i = 0;
    const json_t *report = NULL;
    json_array_foreach (spool->reports, i, report)
        if (json_equal(json_object_get(report, "homes"), ids))
            return true;
    return false;
}

void set_aside_report(struct set_aside *set_aside)
{
    AUTO_JSON json_t *ids = set_aside->listed ? list_homes(set_aside->settings) : NULL;
    if (ids && !json_equal(ids, set_aside->listed) && !is_spooled(set_aside->spool, ids))
        spool_add(set_aside->spool, json_pack("{sssO}", "type", "set_aside", "homes", ids));
}

static void on_removed(void *context, const struct error *failure)
{
    if (failure)
        log_error(failure);
    set_aside_report(context);
}

void set_aside_apply(struct set_aside *set_aside, const struct desired_state *desired)
{
    if (!desired->ephemeral)
        return;
    AUTO_FREE char *folder = path_join(set_aside->settings->folder, AGENT_SET_ASIDE_FOLDER);
    AUTO_STRLIST struct strlist discarded = {0};
    json_decref(set_aside->listed);
    set_aside->listed = json_array();
    size_t i = 0;
    const json_t *home = NULL;
    json_array_foreach (desired->set_aside, i, home) {
        const char *id = json_text(home, "id");
        AUTO_FREE char *path = path_join(folder, id);
        json_array_append_new(set_aside->listed, json_string(id));
        if (json_flag(home, "discard") && set_aside_cause_of(id) != SET_ASIDE_NO &&
            file_exists(path))
            strlist_add(&discarded, id);
    }
    if (discarded.count && !set_aside->remover.pid) {
        AUTO_ERROR struct error tried_again_later = {0};
        set_aside->remover = (struct subprocess){set_aside->loop, on_removed, .context = set_aside};
        subprocess_start_removal(&set_aside->remover, folder, &discarded, &tried_again_later);
    }
}

void set_aside_close(struct set_aside *set_aside)
{
    subprocess_cancel(&set_aside->remover);
    json_release(&set_aside->listed);
}
