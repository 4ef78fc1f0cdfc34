#include "tui/command/change.h"

#include "base/clock.h"

#define FIRST_PAUSE 4
#define LONGEST_PAUSE (SECOND / 4)

static json_t *ids_of(const struct invocation *invocation)
{
    const json_t *rows = invocation->targets;
    const char *key = invocation->command->resource->key;
    json_t *ids = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_append(ids, json_object_get(json_array_get(rows, i), key));
    return ids;
}

static char *path_of(const struct invocation *invocation, const char *verb)
{
    return xasprintf("/v1/%s/%s", invocation->command->resource->name, verb);
}

json_t *target_names(const struct invocation *invocation)
{
    return invocation->targets ? ids_of(invocation) : json_from_texts(&invocation->arguments.words);
}

void resolve_targets(struct invocation *invocation,
                     void (*replied)(struct invocation *invocation, json_t *body))
{
    AUTO_FREE char *path = path_of(invocation, "resolve");
    const char *owner = invocation_owner(invocation);
    const struct change *change = invocation->command->change;
    AUTO_JSON json_t *body = owner ? json_pack("{sosb}", "user", json_from_text(owner), "all",
                                               change && change->takes_all)
                                   : json_pack("{so}", "names", target_names(invocation));
    invocation_send(invocation, (struct api_request){path, .body = body}, replied);
}

static void poll_again(struct invocation *invocation);

static void show_status(struct invocation *invocation)
{
    const struct status_poll *poll = invocation->poll;
    const int64_t waited = clock_steady() - invocation->polling_since;
    bool over = true;
    for (size_t i = 0; i < json_array_size(invocation->targets); i++)
        over &= poll->is_over(json_array_get(invocation->targets, i));
    const bool final =
        over || waited >= poll->timeout ||
        clock_steady() - invocation->last_reply >= invocation->reporter->retry_timeout;

    AUTO_SHEET struct sheet sheet = {0};
    AUTO_ERROR struct error err = {0};
    struct outcome outcome = {invocation->command->resource, invocation->targets,
                              .summary = invocation->summary, .partial = !final};
    poll->report(invocation->targets, api_now(invocation->api), final, &outcome, &sheet, &err);
    if (final && poll->check_result)
        poll->check_result(invocation, &err);
    invocation->reporter->result(invocation, &outcome);
    json_decref(outcome.offers);
    if (final)
        invocation_finish(invocation, err.code == ERROR_NONE ? NULL : &err);
    else
        invocation_later(invocation, LESSER(GREATER(waited / 2, FIRST_PAUSE), LONGEST_PAUSE),
                         poll_again);
}

/* The change is already made, so a failed poll only leaves the rows' status as it was. */
static void on_polled(struct invocation *invocation, json_t *reply)
{
    for (size_t i = 0; i < json_array_size(invocation->targets); i++)
        json_object_update(json_array_get(invocation->targets, i),
                           json_array_get(json_object_get(reply, "rows"), i));
    show_status(invocation);
}

static void poll_again(struct invocation *invocation)
{
    const struct status_poll *poll = invocation->poll;
    AUTO_JSON json_t *body = json_pack("{so}", poll->member, ids_of(invocation));
    invocation_send(invocation, (struct api_request){poll->path, .body = body}, on_polled);
    invocation->may_fail = true;
}

void poll_status(struct invocation *invocation, const struct status_poll *poll, json_t *rows)
{
    json_keep(&invocation->targets, rows);
    invocation->poll = poll;
    invocation->polling_since = clock_steady();
    show_status(invocation);
}

/* "maria-mbp", or "3 laptops". */
static char *name_rows(const struct change *change, const json_t *rows)
{
    if (json_array_size(rows) == 1)
        return xstrdup(json_text(json_array_get(rows, 0), change->name_field));
    return xasprintf("%zu %ss", json_array_size(rows), change->noun);
}

static void summarise(struct buf *summary, const struct change *change, const json_t *all,
                      bool changed)
{
    AUTO_JSON json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(all); i++)
        if (json_flag(json_array_get(all, i), "changed") == changed)
            json_array_append(rows, json_array_get(all, i));
    if (json_array_size(rows) == 0)
        return;
    AUTO_FREE char *names = name_rows(change, rows);
    buf_join(summary, " ", changed ? change->done : change->unchanged);
    buf_printf(summary, " %s", names);
    const char *owner = json_text(json_array_get(rows, 0), "user");
    if (json_array_size(rows) == 1 && *owner)
        buf_printf(summary, " (%s)", owner);
    buf_add(summary, ".");
}

static void on_changed(struct invocation *invocation, json_t *reply)
{
    const struct change *change = invocation->command->change;
    json_t *rows = json_object_get(reply, "rows");
    struct buf summary = {0};
    summarise(&summary, change, rows, true);
    summarise(&summary, change, rows, false);
    invocation->summary = buf_take(&summary);
    if (change->then)
        change->then(invocation, rows);
    else if (change->poll)
        poll_status(invocation, change->poll, rows);
    else
        invocation_succeed(invocation, &(struct outcome){invocation->command->resource, rows,
                                                         .summary = invocation->summary});
}

static void on_confirmed(struct invocation *invocation, const char *reason)
{
    const struct change *change = invocation->command->change;
    AUTO_FREE char *names = name_rows(change, invocation->targets);
    AUTO_FREE char *path = path_of(invocation, change->verb);
    AUTO_JSON json_t *body = json_pack("{so}", "ids", ids_of(invocation));
    json_set_nonempty(body, "reason", reason);
    if (change->passed_switch && invocation_option(invocation, change->passed_switch))
        json_object_set_new(body, change->passed_switch->name, json_true());
    invocation->doing = xasprintf("%s %s", change->doing, names);
    invocation_send(invocation, (struct api_request){path, body, .effect = API_CHANGES_ONCE},
                    on_changed);
}

static void ask(struct invocation *invocation, const json_t *found)
{
    const struct change *change = invocation->command->change;
    const json_t *targets = invocation->targets;
    const int64_t now = api_now(invocation->api);
    AUTO_FREE char *names = name_rows(change, targets);
    AUTO_FREE char *title = xasprintf("%s %s?", change->title, names);
    AUTO_SHEET struct sheet body = {0};
    sheet_text(&body, TONE_PLAIN, "%s", change->effect);
    sheet_gap(&body);
    for (size_t i = 0; i < json_array_size(targets); i++) {
        const size_t first_line = body.count;
        if (json_array_size(targets) == 1)
            change->describe_one(&body, json_array_get(targets, i), found, now);
        else
            change->describe_in_a_line(&body, json_array_get(targets, i), now);
        sheet_mark_target(&body, first_line);
    }
    if (change->describe_found)
        change->describe_found(&body, found, now);
    const char *reason = invocation_option(invocation, &option_reason);
    invocation_confirm(invocation,
                       &(struct confirmation){title, change->verb, change->tone, &body,
                                              reason ? reason : change->default_reason},
                       on_confirmed);
}

static void on_resolved(struct invocation *invocation, json_t *found)
{
    if (!found)
        return;
    json_keep(&invocation->targets, json_object_get(found, "rows"));
    ask(invocation, found);
}

/* If the targets are full rows from the screen, the dialog opens at once and the portal's reply
 * adds to it. If that request fails the dialog stays open, since the portal may be back by the time
 * the person confirms. */
void run_change(struct invocation *invocation)
{
    resolve_targets(invocation, on_resolved);
    invocation->may_fail =
        json_object_get(json_array_get(invocation->targets, 0), "status") != NULL;
    if (invocation->may_fail)
        ask(invocation, NULL);
}
