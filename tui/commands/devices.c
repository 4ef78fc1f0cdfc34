/* Showing, revoking, holding and releasing laptops. Every target is resolved to an id before
 * anything is asked, and from then on only that id is used. */
#include "base/text.h"
#include "tui/commands/handlers.h"
#include "tui/describe.h"

#include <string.h>

static const struct change {
    const char *verb;
    const char *title;
    const char *doing;
    const char *done;
    const char *unchanged;
    enum tone tone;
    const char *usual_reason;
    const char *effect;
} changes[] = {
    {"revoke", "Revoke", "Revoking", "Revoked", "Already revoked:", TONE_BAD, "lost",
     "Every certificate is refused from now on, and open invites are cancelled. This cannot be "
     "undone; a hold can."},
    {"hold", "Hold", "Holding", "Held", "Already blocked:", TONE_WARN, "",
     "Every certificate is refused until the hold is released, and open invites are cancelled."},
    {"release", "Release", "Releasing", "Released", "Was not on hold:", TONE_ACCENT, "",
     "Access returns at once. Be sure of who has the laptop."},
};

static const struct change *change_of(const struct invocation *invocation)
{
    const char *verb = strchr(invocation->command->name, ' ') + 1;
    const struct change *change = changes;
    while (!text_equal(change->verb, verb))
        change++;
    return change;
}

static json_t *ids_of(const json_t *devices)
{
    json_t *ids = json_array();
    for (size_t i = 0; i < json_array_size(devices); i++)
        json_array_append(ids, json_object_get(json_array_get(devices, i), "id"));
    return ids;
}

static void resolve(struct invocation *invocation, void (*replied)(struct invocation *, json_t *))
{
    json_t *names = ids_of(invocation->targets);
    for (size_t i = 0; i < invocation->arguments.words.count; i++)
        json_array_append_new(names, json_from_text(invocation->arguments.words.items[i]));
    AUTO_JSON json_t *body = json_pack("{so}", "names", names);
    invocation_send(invocation, (struct api_request){"/v1/devices/resolve", .body = body}, replied);
}

static void on_shown(struct invocation *invocation, json_t *found)
{
    json_t *device = json_array_get(json_object_get(found, "rows"), 0);
    AUTO_SHEET struct sheet sheet = {0};
    describe_device(&sheet, device, api_now(invocation->api));
    invocation_succeed(invocation, &(struct outcome){&devices_resource, device, .sheet = &sheet});
}

void run_devices_show(struct invocation *invocation)
{
    resolve(invocation, on_shown);
}

/* "maria-mbp", or "3 laptops". */
static char *name_targets(const json_t *devices)
{
    if (json_array_size(devices) == 1)
        return xstrdup(json_text(json_array_get(devices, 0), "name"));
    return xasprintf("%zu laptops", json_array_size(devices));
}

static char *summarise(const char *verb, const json_t *devices)
{
    AUTO_FREE char *names = name_targets(devices);
    const json_t *first = json_array_get(devices, 0);
    if (json_array_size(devices) != 1)
        return xasprintf("%s %s.", verb, names);
    return xasprintf("%s %s (%s, %s).", verb, names, json_text(first, "user"),
                     json_text(first, "id"));
}

static void on_changed(struct invocation *invocation, json_t *reply)
{
    const struct change *change = change_of(invocation);
    json_t *rows = json_object_get(reply, "rows");
    AUTO_JSON json_t *changed = json_array();
    AUTO_JSON json_t *unchanged = json_array();
    size_t i = 0;
    json_t *row = NULL;
    json_array_foreach (rows, i, row)
        json_array_append(json_flag(row, "changed") ? changed : unchanged, row);

    AUTO_FREE char *did = json_array_size(changed) ? summarise(change->done, changed) : NULL;
    AUTO_FREE char *left =
        json_array_size(unchanged) ? summarise(change->unchanged, unchanged) : NULL;
    AUTO_SHEET struct sheet sheet = {0};
    sheet_text(&sheet, TONE_GOOD, "%s%s%s", did ? did : "", did && left ? " " : "",
               left ? left : "");
    invocation_succeed(invocation, &(struct outcome){&devices_resource, rows, .sheet = &sheet});
}

static void on_confirmed(struct invocation *invocation, const char *reason)
{
    const struct change *change = change_of(invocation);
    AUTO_FREE char *names = name_targets(invocation->targets);
    AUTO_FREE char *path = xasprintf("/v1/devices/%s", change->verb);
    AUTO_JSON json_t *body = json_pack("{so}", "ids", ids_of(invocation->targets));
    json_set_nonempty(body, "reason", reason);
    invocation->doing = xasprintf("%s %s", change->doing, names);
    invocation_send(invocation, (struct api_request){path, body, .effect = API_CHANGES_ONCE},
                    on_changed);
}

/* `others` is NULL while they are not known yet. */
static void describe_targets(struct sheet *body, const json_t *targets, const json_t *others,
                             int64_t now)
{
    if (json_array_size(targets) > 1) {
        for (size_t i = 0; i < json_array_size(targets); i++)
            describe_device_with_owner(body, json_array_get(targets, i), now);
        return;
    }
    describe_device_briefly(body, json_array_get(targets, 0), now);
    sheet_gap(body);
    sheet_text(body, TONE_QUIET,
               !others                   ? "Looking for the owner's other laptops…"
               : json_array_size(others) ? "The owner's other laptops, which stay as they are:"
                                         : "The owner has no other laptop.");
    for (size_t i = 0; i < json_array_size(others); i++)
        describe_device_in_a_line(body, json_array_get(others, i), now);
}

static void ask(struct invocation *invocation, const json_t *others)
{
    const struct change *change = change_of(invocation);
    AUTO_FREE char *names = name_targets(invocation->targets);
    AUTO_FREE char *title = xasprintf("%s %s?", change->title, names);
    AUTO_SHEET struct sheet body = {0};
    sheet_text(&body, TONE_PLAIN, "%s", change->effect);
    sheet_gap(&body);
    describe_targets(&body, invocation->targets, others, api_now(invocation->api));

    const char *reason = invocation_option(invocation, &option_reason);
    invocation_confirm(invocation,
                       &(struct confirmation){title, change->verb, change->tone, &body,
                                              reason ? reason : change->usual_reason},
                       on_confirmed);
}

static void on_resolved(struct invocation *invocation, json_t *found)
{
    json_keep(&invocation->targets, json_object_get(found, "rows"));
    ask(invocation, json_object_get(found, "others"));
}

/* Whole rows from the screen are enough to ask at once, and the portal's answer fills in the rest.
 * A target that is only an id has to wait for it. */
void run_devices_change(struct invocation *invocation)
{
    resolve(invocation, on_resolved);
    if (json_object_get(json_array_get(invocation->targets, 0), "name"))
        ask(invocation, NULL);
}
