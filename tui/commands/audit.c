/* Following the audit log. */
#include "tui/commands/handlers.h"

const struct option_spec option_after = {"after", .value = "SEQ",
                                         .help = "start after that event, in place of now"};

static void on_event(void *context, json_t *event)
{
    struct invocation *invocation = context;
    AUTO_JSON json_t *rows = json_pack("[O]", event);
    if (!invocation->finished &&
        !invocation->reporter->rows(invocation, &events_resource, rows, true))
        invocation_finish(invocation, NULL);
}

/* `count` is how often the stream has come alive. Until it has, a failure is final. */
static void on_link(void *context, const struct link *link)
{
    struct invocation *invocation = context;
    if (link->state == LINK_ENDED || (link->state == LINK_RECONNECTING && invocation->count == 0)) {
        invocation_finish(invocation, &link->error);
    } else if (link->state == LINK_RECONNECTING) {
        AUTO_FREE char *text = xasprintf("%s; reconnecting", link->error.cause);
        invocation->reporter->progress(invocation, text);
    } else if (link->state == LINK_LIVE) {
        invocation->reporter->progress(invocation, invocation->count++
                                                       ? "resumed, with nothing missed"
                                                       : "following the audit log");
    } else {
        invocation->reporter->progress(invocation, "the portal is not answering");
    }
}

void run_audit_tail(struct invocation *invocation)
{
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *filter = operands_as_filter(invocation, &err);
    int64_t after = 0;
    if (!filter ||
        !arguments_number(&invocation->arguments, &option_after, 0, INT64_MAX, &after, &err)) {
        invocation_finish(invocation, &err);
        return;
    }
    invocation->tail = tail_start(
        invocation->api,
        &(struct tail_request){filter, invocation_option(invocation, &option_after),
                               .event = on_event, .link_changed = on_link, .context = invocation});
}
