/* Revoking staff certificates. */
#include "base/clock.h"
#include "base/text.h"
#include "tui/command/change.h"
#include "tui/staff/staff.h"

const struct option_spec option_compromised = {"compromised",
                                               .help = "go on even if no admin is left"};
static const struct option_spec option_with_added = {
    "with-added", .help = "also revoke those that they added, and so on"};

char *command_to_revoke(const json_t *admins)
{
    struct buf command = {0};
    buf_add(&command, "admins revoke");
    for (size_t i = 0; i < json_array_size(admins); i++)
        buf_join(&command, " ", json_text(json_array_get(admins, i), "id"));
    return buf_take(&command);
}

static void describe_in_a_line(struct sheet *sheet, const json_t *admin, int64_t now)
{
    const char *status = json_text(admin, "status");
    const bool usual = text_equal(status, "active");
    AUTO_FREE char *roles = json_display(json_object_get(admin, "roles"));
    sheet_fact(sheet, json_text(admin, "email"), TONE_PLAIN, "%s  %s  %s%sadded %s", roles,
               json_text(admin, "id"), usual ? "" : status, usual ? "" : ", ",
               clock_relative(json_time(admin, "added"), now).text);
}

static bool has_id(const json_t *admins, const json_t *admin)
{
    for (size_t i = 0; i < json_array_size(admins); i++)
        if (text_equal(json_text(json_array_get(admins, i), "id"), json_text(admin, "id")))
            return true;
    return false;
}

/* Those that the admins added, each once, and none of the admins themselves. */
static json_t *additions_of(const json_t *admins)
{
    json_t *all = json_array();
    for (size_t i = 0; i < json_array_size(admins); i++) {
        const json_t *added = json_object_get(json_array_get(admins, i), "has_added");
        for (size_t j = 0; j < json_array_size(added); j++)
            if (!has_id(all, json_array_get(added, j)) && !has_id(admins, json_array_get(added, j)))
                json_array_append(all, json_array_get(added, j));
    }
    return all;
}

static void describe_additions(struct sheet *sheet, const json_t *added, int64_t now)
{
    sheet_text(sheet, TONE_WARN,
               "These were added by them, or by someone they added, and go on working:");
    for (size_t i = 0; i < json_array_size(added); i++) {
        describe_in_a_line(sheet, json_array_get(added, i), now);
        sheet_mark_target(sheet, sheet->count - 1);
    }
}

static void describe_one(struct sheet *sheet, const json_t *admin, UNUSED const json_t *found,
                         int64_t now)
{
    const size_t count = json_array_size(json_object_get(admin, "has_added"));
    describe_in_a_line(sheet, admin, now);
    if (count == 0)
        return;
    sheet_gap(sheet);
    sheet_text(sheet, TONE_WARN, "This does not revoke the %zu that they added.", count);
}

static void report(struct invocation *invocation)
{
    AUTO_JSON json_t *added = additions_of(invocation->targets);
    AUTO_FREE char *command = command_to_revoke(added);
    AUTO_SHEET struct sheet sheet = {0};
    if (json_array_size(added)) {
        describe_additions(&sheet, added, api_now(invocation->api));
        sheet_text(&sheet, TONE_PLAIN, "To revoke them too: %s", command);
    }
    invocation_succeed(invocation, &(struct outcome){&admins_resource, invocation->targets,
                                                     sheet.count ? &sheet : NULL,
                                                     .summary = invocation->summary});
}

static void on_additions_revoked(struct invocation *invocation, json_t *reply)
{
    json_t *rows = json_object_get(reply, "rows");
    AUTO_FREE char *first = invocation->summary;
    invocation->summary =
        xasprintf("%s Also revoked the %zu that they added.", first, json_array_size(rows));
    json_array_extend(invocation->targets, rows);
    report(invocation);
}

static void on_accepted(struct invocation *invocation, const char *reason)
{
    AUTO_JSON json_t *added = additions_of(invocation->targets);
    json_t *ids = json_array();
    for (size_t i = 0; i < json_array_size(added); i++)
        json_array_append(ids, json_object_get(json_array_get(added, i), "id"));
    AUTO_JSON json_t *body = json_pack("{sosb}", "ids", ids, "compromised",
                                       invocation_option(invocation, &option_compromised) != NULL);
    json_set_nonempty(body, "reason", reason);
    string_set(&invocation->doing, "Revoking those that they added");
    invocation_send(invocation,
                    (struct api_request){"/v1/admins/revoke", body, .effect = API_CHANGES_ONCE},
                    on_additions_revoked);
}

static bool includes_self(const struct invocation *invocation)
{
    for (size_t i = 0; i < json_array_size(invocation->targets); i++)
        if (json_flag(json_array_get(invocation->targets, i), "is_caller"))
            return true;
    return false;
}

/* The offer comes once the first revoke is made, so that it never holds that up. */
static void offer_additions(struct invocation *invocation, json_t *revoked)
{
    json_keep(&invocation->targets, revoked);
    AUTO_JSON json_t *added = additions_of(revoked);
    if (json_array_size(added) == 0 || !invocation_asks(invocation) || includes_self(invocation)) {
        report(invocation);
        return;
    }
    const char *reason = invocation_option(invocation, &option_reason);
    AUTO_FREE char *title =
        xasprintf("Also revoke the %zu that they added?", json_array_size(added));
    AUTO_SHEET struct sheet body = {0};
    sheet_text(&body, TONE_GOOD, "%s", invocation->summary);
    sheet_gap(&body);
    describe_additions(&body, added, api_now(invocation->api));
    invocation->declined = report;
    invocation_confirm(
        invocation,
        &(struct confirmation){title, "revoke all", TONE_BAD, &body, reason ? reason : ""},
        on_accepted);
}

static void on_found(struct invocation *invocation, json_t *found)
{
    json_keep(&invocation->targets, json_object_get(found, "rows"));
    AUTO_JSON json_t *added = additions_of(invocation->targets);
    json_array_extend(invocation->targets, added);
    run_change(invocation);
}

static void run_admins_revoke(struct invocation *invocation)
{
    if (invocation_option(invocation, &option_with_added))
        resolve_targets(invocation, on_found);
    else
        run_change(invocation);
}

static const struct change admin_revoking = {
    .verb = "revoke",
    .noun = "staff certificate",
    .name_field = "email",
    .title = "Revoke",
    .doing = "Revoking",
    .done = "Revoked",
    .unchanged = "Already revoked:",
    .tone = TONE_BAD,
    .default_reason = "",
    .effect = "The certificate is refused from now on, in consoles that are open too. This cannot "
              "be undone; an admin can give the role again.",
    .describe_one = describe_one,
    .describe_in_a_line = describe_in_a_line,
    .then = offer_additions,
    .passed_switch = &option_compromised,
};

const struct command admins_revoke_command = {
    "admins revoke",
    "ADMIN...",
    "refuse staff certificates, named by id or email",
    run_admins_revoke,
    TAKES_MANY,
    &admins_resource,
    PERMIT_REVOKE,
    COMMAND_CHANGES | COMMAND_ASKS,
    OPTIONS(&option_reason, &option_yes, &option_compromised, &option_with_added),
    .change = &admin_revoking};
