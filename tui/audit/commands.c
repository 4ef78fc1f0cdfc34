/* Listing and following the audit log. */
#include "api/audit/walk.h"
#include "base/clock.h"
#include "tui/audit/audit.h"
#include "tui/command/rows.h"

#include <inttypes.h>
#include <stdlib.h>

bool stop_if_archived(struct invocation *invocation, const json_t *reply, int64_t seq)
{
    if (json_number(json_object_get(reply, "archived"), "seq") <= seq)
        return false;
    AUTO_ERROR struct error err = {0};
    error_set(&err, ERROR_ARCHIVED, "event %" PRId64 " was archived before it could be read",
              seq + 1);
    error_set_next(&err, "Run this again once the archiving has ended.");
    invocation_finish(invocation, &err);
    return true;
}

static const struct option_spec option_after = {"after", .value = "SEQ",
                                                .help = "start after that event, in place of now"};

static void chain_free(void *walk)
{
    walk_free(walk);
    free(walk);
}

/* A portal that comes back with an older store numbers new events as ones already passed on. */
static void check_chain(struct invocation *invocation, json_t *event)
{
    struct walk *walk = invocation->state;
    const int64_t seq = json_number(event, "seq");
    if (walk->events == 0)
        *walk = (struct walk){seq - 1, .unanchored = true};
    AUTO_JSON json_t *copy = json_copy(event);
    walk_step_listed(walk, copy);
    if (walk->fault_count == 0)
        return;
    AUTO_ERROR struct error err = {0};
    error_set(&err, ERROR_FAILED, "event %" PRId64 " does not follow from the one before it", seq);
    error_set_next(&err,
                   "The log was altered or restored, so events may have been missed.\n"
                   "Run 'sandbox-admin audit verify'. To go on, use --after %" PRId64 ".",
                   seq);
    invocation_finish(invocation, &err);
}

static void on_event(void *context, json_t *event)
{
    struct invocation *invocation = context;
    AUTO_JSON json_t *rows = json_pack("[O]", event);
    if (invocation->finished)
        return;
    if (!invocation->reporter->rows(invocation, &events_resource, rows, true))
        invocation_finish(invocation, NULL);
    else if (invocation->state)
        check_chain(invocation, event);
}

/* `count` is how often the stream has come alive. Until it has, a failure is final. */
static void on_link(void *context, const struct link *link)
{
    struct invocation *invocation = context;
    if (invocation->finished)
        return;
    if (link->state == LINK_ENDED || (link->state == LINK_RECONNECTING && invocation->count == 0)) {
        invocation_finish(invocation, &link->error);
    } else if (link->state == LINK_RECONNECTING) {
        AUTO_FREE char *text = xasprintf("%s; reconnecting", link->error.cause);
        invocation->reporter->progress(invocation, text);
    } else if (link->state == LINK_LIVE) {
        invocation->reporter->progress(invocation, invocation->count++ ? "resumed where it left off"
                                                                       : "following the audit log");
    } else {
        invocation->reporter->progress(invocation, "the portal is not answering");
    }
}

static void run_audit_tail(struct invocation *invocation)
{
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *filter = operands_as_filter(invocation, &err);
    int64_t after = 0;
    if (!filter ||
        !arguments_number(&invocation->arguments, &option_after, 0, INT64_MAX, &after, &err)) {
        invocation_finish(invocation, &err);
        return;
    }
    if (!*filter)
        invocation_new_state(invocation, sizeof(struct walk), chain_free);
    invocation->tail = tail_start(
        invocation->api,
        &(struct tail_request){filter, invocation_option(invocation, &option_after),
                               .event = on_event, .link_changed = on_link, .context = invocation});
}

const struct command *const audit_commands[] = {
    COMMAND("audit list", "[FILTER]", "list audit events, oldest first", LIST_OF(events_resource)),
    COMMAND("audit tail", "[FILTER]", "print audit events as they happen", run_audit_tail,
            TAKES_FILTER, &events_resource, .traits = COMMAND_OPENS_LIST,
            .options = OPTIONS(&option_after)),
    &audit_verify_command,
    &audit_export_command,
    &audit_import_command,
    &audit_check_command,
    NULL,
};
