#include "tui/command/command.h"

#include "base/clock.h"
#include "base/text.h"
#include "tui/command/describe.h"

#include <stdlib.h>

const struct option_spec option_yes = {"yes", 'y', .help = "do not ask"};
const struct option_spec option_reason = {"reason", .value = "TEXT",
                                          .help = "why, for the audit log"};

const struct option_spec option_markdown = {"markdown", .help = "write it for a ticket"};
const struct option_spec option_dry_run = {"dry-run", .help = "say what would change, and stop"};
const struct option_spec option_owner = {"owner", .value = "EMAIL",
                                         .help = "that person's, in place of names"};

void outcome_describe(const struct outcome *outcome, struct sheet *sheet, int64_t now)
{
    if (outcome->summary)
        sheet_text(sheet, TONE_GOOD, "%s", outcome->summary);
    if (outcome->summary && outcome->sheet && !outcome->brief)
        sheet_gap(sheet);
    if (outcome->text)
        sheet_lines(sheet, TONE_STRONG, outcome->text);
    else if (outcome->sheet)
        sheet_append(sheet, outcome->sheet);
    else if (!outcome->summary)
        describe_row(sheet, outcome->resource, outcome->value, now);
}

const char *invocation_operand(const struct invocation *invocation)
{
    if (invocation->targets)
        return json_text(json_array_get(invocation->targets, 0),
                         invocation->command->resource->key);
    return invocation->arguments.words.items[0];
}

const char *invocation_option(const struct invocation *invocation, const struct option_spec *option)
{
    return arguments_value(&invocation->arguments, option);
}

const char *invocation_owner(const struct invocation *invocation)
{
    return invocation_option(invocation, &option_owner);
}

void *invocation_new_state(struct invocation *invocation, size_t size, void (*release)(void *state))
{
    invocation->release_state = release;
    return invocation->state = xcalloc(1, size);
}

void invocation_report_count(struct invocation *invocation, const char *verb, int64_t done,
                             int64_t total)
{
    if (!invocation->last_count_report)
        invocation->last_count_report = clock_steady();
    if (clock_steady() - invocation->last_count_report < 3 * SECOND)
        return;
    invocation->last_count_report = clock_steady();
    AUTO_FREE char *part = text_count(done);
    AUTO_FREE char *whole = text_count(total);
    AUTO_FREE char *text = xasprintf("%s %s of %s", verb, part, whole);
    invocation->reporter->progress(invocation, text);
}

static void drop_call(struct invocation *invocation)
{
    api_cancel(invocation->call);
    invocation->call = NULL;
    timer_stop(&invocation->timer);
}

void invocation_finish(struct invocation *invocation, const struct error *err)
{
    if (invocation->finished)
        return;
    invocation->finished = true;
    invocation->confirmed = NULL;
    drop_call(invocation);
    invocation->reporter->done(invocation, err);
}

void invocation_succeed(struct invocation *invocation, const struct outcome *outcome)
{
    invocation->reporter->result(invocation, outcome);
    invocation_finish(invocation, NULL);
}

static bool check(const struct invocation *invocation, struct error *err)
{
    const struct command *command = invocation->command;
    const size_t words = invocation->arguments.words.count;
    const size_t count = invocation->targets || invocation_owner(invocation) ? 1 : words;
    const bool needs_one = command->operands == TAKES_ONE || command->operands == TAKES_MANY;
    if (words && invocation_owner(invocation))
        error_set(err, ERROR_USAGE, "%s takes names or --owner, not both", command->name);
    else if (needs_one && count == 0)
        error_set(err, ERROR_USAGE, "%s needs an argument", command->name);
    else if (command->operands == TAKES_NOTHING && count > 0)
        error_set(err, ERROR_USAGE, "%s takes no argument", command->name);
    else if (command->operands == TAKES_ONE && count > 1)
        error_set(err, ERROR_USAGE, "%s takes one argument, and was given %zu", command->name,
                  count);
    if (err->code != ERROR_NONE)
        return advise(err, "Usage: %s %s", command->name, command->usage);

    if (invocation->read_only && (command->traits & COMMAND_CHANGES) &&
        !invocation_option(invocation, &option_dry_run)) {
        error_set(err, ERROR_ROLE, "%s is not allowed with --read-only", command->name);
        return advise(err, "Start again without it.");
    }
    return true;
}

void invocation_start(struct invocation *invocation)
{
    AUTO_ERROR struct error err = {0};
    if (check(invocation, &err))
        invocation->command->run(invocation);
    else
        invocation_finish(invocation, &err);
}

static void on_reply(void *context, json_t *body, const struct error *err)
{
    struct invocation *invocation = context;
    invocation->call = NULL;
    if (!err)
        invocation->last_reply = clock_steady();
    if (err && !invocation->may_fail)
        invocation_finish(invocation, err);
    else
        invocation->replied(invocation, body);
}

static void on_doubt(void *context, UNUSED const struct error *why)
{
    struct invocation *invocation = context;
    AUTO_FREE char *text =
        xasprintf("%s: no reply, so the outcome is unknown. Asking the portal what happened…",
                  invocation->doing);
    invocation->reporter->progress(invocation, text);
}

void invocation_send(struct invocation *invocation, struct api_request request,
                     void (*replied)(struct invocation *invocation, json_t *body))
{
    drop_call(invocation);
    if (request.effect != API_READS && !invocation->doing)
        invocation->doing = xstrdup(invocation->command->name);
    request.retry_timeout = invocation->reporter->retry_timeout;
    request.in_doubt = on_doubt;
    request.done = on_reply;
    request.context = invocation;
    invocation->may_fail = false;
    invocation->replied = replied;
    invocation->call = api_send(invocation->api, &request);
}

static void on_timer(void *context)
{
    struct invocation *invocation = context;
    invocation->resumed(invocation);
}

void invocation_later(struct invocation *invocation, int64_t delay,
                      void (*resumed)(struct invocation *invocation))
{
    drop_call(invocation);
    invocation->resumed = resumed;
    invocation->timer = (struct timer){.fire = on_timer, .context = invocation};
    timer_start(invocation->api->loop, &invocation->timer, delay);
}

bool command_asks(const struct command *command, const struct arguments *arguments)
{
    return (command->traits & COMMAND_ASKS) && !arguments_value(arguments, &option_dry_run) &&
           (!command->asks_with || arguments_value(arguments, command->asks_with));
}

bool invocation_asks(const struct invocation *invocation)
{
    const bool by_key =
        (invocation->command->change || (invocation->command->traits & COMMAND_ASKS_BY_KEY)) &&
        invocation->arguments.words.count == 0;
    return (by_key || command_asks(invocation->command, &invocation->arguments)) &&
           !invocation_option(invocation, &option_yes);
}

void invocation_confirm(struct invocation *invocation, const struct confirmation *confirmation,
                        void (*confirmed)(struct invocation *invocation, const char *reason))
{
    invocation->confirmed = confirmed;
    if (invocation_asks(invocation))
        invocation->reporter->confirm(invocation, confirmation);
    else
        invocation_answer(invocation, true, invocation_option(invocation, &option_reason));
}

void invocation_answer(struct invocation *invocation, bool confirmed, const char *reason)
{
    void (*proceed)(struct invocation *, const char *) = invocation->confirmed;
    invocation->confirmed = NULL;
    if (confirmed) {
        proceed(invocation, reason ? reason : "");
        return;
    }
    if (invocation->declined) {
        invocation->declined(invocation);
        return;
    }
    AUTO_ERROR struct error err = {0};
    error_set(&err, ERROR_CANCELLED, "cancelled, and nothing was changed");
    invocation_finish(invocation, &err);
}

void invocation_free(struct invocation *invocation)
{
    drop_call(invocation);
    tail_stop(invocation->tail);
    if (invocation->state)
        invocation->release_state(invocation->state);
    arguments_free(&invocation->arguments);
    json_decref(invocation->targets);
    free(invocation->doing);
    free(invocation->summary);
    *invocation = (struct invocation){0};
}
