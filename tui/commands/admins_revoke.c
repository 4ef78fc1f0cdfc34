/* Revoking staff certificates. */
#include "base/clock.h"
#include "tui/commands/handlers.h"

const struct option_spec option_compromised = {"compromised",
                                               .help = "go on even if no admin is left"};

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
    AUTO_FREE char *roles = json_display(json_object_get(admin, "roles"));
    sheet_fact(sheet, json_text(admin, "email"), TONE_PLAIN, "%s  %s  added %s", roles,
               json_text(admin, "id"), clock_relative(json_time(admin, "added"), now).text);
}

static void describe_additions(struct sheet *sheet, const json_t *admin, int64_t now)
{
    const json_t *added = json_object_get(admin, "has_added");
    if (json_array_size(added) == 0)
        return;
    sheet_gap(sheet);
    sheet_text(sheet, TONE_WARN, "%s added these, which go on working:", json_text(admin, "email"));
    for (size_t i = 0; i < json_array_size(added); i++)
        describe_in_a_line(sheet, json_array_get(added, i), now);
    AUTO_FREE char *command = command_to_revoke(added);
    sheet_text(sheet, TONE_PLAIN, "To revoke them too: %s", command);
}

static void describe_one(struct sheet *sheet, const json_t *admin, UNUSED const json_t *found,
                         int64_t now)
{
    describe_in_a_line(sheet, admin, now);
    describe_additions(sheet, admin, now);
}

static bool at_once(UNUSED const json_t *admin)
{
    return true;
}

static void report(const json_t *admins, int64_t now, UNUSED bool final, struct outcome *outcome,
                   struct sheet *sheet, UNUSED struct error *err)
{
    for (size_t i = 0; i < json_array_size(admins); i++)
        describe_additions(sheet, json_array_get(admins, i), now);
    outcome->sheet = sheet->count ? sheet : NULL;
}

const struct change admin_revoking = {
    .verb = "revoke",
    .noun = "staff certificate",
    .name_field = "email",
    .title = "Revoke",
    .doing = "Revoking",
    .done = "Revoked",
    .unchanged = "Already revoked:",
    .tone = TONE_BAD,
    .usual_reason = "",
    .effect = "The certificate is refused from now on, in consoles that are open too. This cannot "
              "be undone; an admin can sign a new one.",
    .describe_one = describe_one,
    .describe_in_a_line = describe_in_a_line,
    .aftermath = &(const struct aftermath){.is_over = at_once, .report = report},
    .declaration = &option_compromised,
};
