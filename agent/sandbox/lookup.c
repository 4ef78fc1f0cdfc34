#include "agent/sandbox/lookup.h"

#include "base/clock.h"

#include <stdlib.h>

#define LOOKUP_TIMEOUT (20 * SECOND)

struct lookup_result {
    struct agent_settings settings; /* a copy of those that the thread reads */
    struct programs programs;
    struct account account;
    struct error err;
};

static void find(void *data)
{
    struct lookup_result *result = data;
    if (programs_find(&result->programs, &result->settings, &result->err))
        account_find(&result->account, &result->settings, &result->err);
}

static void free_result(void *data)
{
    struct lookup_result *result = data;
    agent_settings_free(&result->settings);
    programs_free(&result->programs);
    account_free(&result->account);
    error_clear(&result->err);
    free(result);
}

static void on_found(void *context, void *data)
{
    struct lookup *lookup = context;
    lookup->result = data;
    lookup->progressed(lookup->context);
}

static void on_late(void *context)
{
    const struct lookup *lookup = context;
    lookup->progressed(lookup->context);
}

static void start(struct lookup *lookup, const struct agent_settings *settings)
{
    static const struct offload_work work = {find, free_result, on_found, on_late, LOOKUP_TIMEOUT};
    struct lookup_result *result = xcalloc(1, sizeof *result);
    result->settings = (struct agent_settings){.folder = xstrdup(settings->folder),
                                               .kind = xstrdup(settings->kind),
                                               .account = xstrdup(settings->account),
                                               .sshd = xstrdup(settings->sshd),
                                               .uid = settings->uid};
    offload_start(&lookup->finding, lookup->loop, &work, result, lookup);
}

enum progress lookup_advance(struct lookup *lookup, const struct agent_settings *settings,
                             struct programs *programs, struct account *account, struct error *err)
{
    struct lookup_result *result = lookup->result;
    if (result) {
        const bool found = result->err.code == ERROR_NONE;
        if (found) {
            *programs = result->programs;
            *account = result->account;
            result->programs = (struct programs){0};
            result->account = (struct account){0};
        } else {
            error_copy(err, &result->err);
        }
        lookup_cancel(lookup);
        return found ? PROGRESS_DONE : PROGRESS_FAILED;
    }
    if (!offload_running(&lookup->finding))
        start(lookup, settings);
    if (!lookup->finding.is_late)
        return PROGRESS_WAITING;
    error_set(err, ERROR_FAILED, "the look-up of the sandbox's account and programs does not end");
    error_set_next(err, "Check this machine's user database, and its mounts.");
    return PROGRESS_FAILED;
}

void lookup_cancel(struct lookup *lookup)
{
    offload_abandon(&lookup->finding);
    if (lookup->result)
        free_result(lookup->result);
    lookup->result = NULL;
}
