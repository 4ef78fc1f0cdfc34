/* Suspending, restoring and offboarding people. */
#include "tui/command/handlers.h"
#include "tui/devices/receipt.h"

static void describe_each(struct sheet *sheet, const char *title, const json_t *rows,
                          describe_fn *describe, int64_t now)
{
    if (json_array_size(rows))
        sheet_heading(sheet, title);
    for (size_t i = 0; i < json_array_size(rows); i++)
        describe(sheet, json_array_get(rows, i), now);
}

static void describe_one(struct sheet *sheet, const json_t *user, const json_t *found, int64_t now)
{
    describe_user_in_a_line(sheet, user, now);
    describe_each(sheet, "Laptops", json_object_get(found, "devices"), describe_device_in_a_line,
                  now);
    describe_each(sheet, "VMs", json_object_get(found, "vms"), describe_vm_in_a_line, now);
    describe_each(sheet, "Staff certificates", json_object_get(found, "admins"),
                  describe_admin_in_a_line, now);
}

static bool is_over(const json_t *user)
{
    const json_t *devices = json_object_get(user, "devices");
    for (size_t i = 0; i < json_array_size(devices); i++)
        if (!receipt_of_change.is_over(json_array_get(devices, i)))
            return false;
    return true;
}

static void report_staff(const json_t *user, int64_t now, struct outcome *outcome,
                         struct sheet *sheet)
{
    json_t *added = json_object_get(user, "has_added");
    describe_each(sheet, "Their staff certificates", json_object_get(user, "admins"),
                  describe_admin_in_a_line, now);
    if (json_flag(user, "more_admins"))
        sheet_text(sheet, TONE_QUIET, "These are the latest. 'admins list %s' shows all of them.",
                   json_text(user, "email"));
    outcome->sheet = sheet->count ? sheet : NULL;
    if (json_array_size(added) == 0)
        return;
    sheet_heading(sheet, "Staff whom they added, who keep their access");
    for (size_t i = 0; i < json_array_size(added); i++) {
        AUTO_FREE char *roles = json_display(json_object_get(json_array_get(added, i), "roles"));
        sheet_fact(sheet, json_text(json_array_get(added, i), "email"), TONE_WARN, "%s", roles);
    }
    AUTO_FREE char *command = command_to_revoke(added);
    sheet_text(sheet, TONE_PLAIN, "To revoke them too: %s", command);
    if (!outcome->offers)
        outcome->offers = json_pack("{s[]}", "admins revoke");
    json_array_extend(json_object_get(outcome->offers, "admins revoke"), added);
}

static void report(const json_t *users, int64_t now, bool final, struct outcome *outcome,
                   struct sheet *sheet, struct error *err)
{
    AUTO_JSON json_t *devices = json_array();
    for (size_t i = 0; i < json_array_size(users); i++)
        json_array_extend(devices, json_object_get(json_array_get(users, i), "devices"));
    receipt_of_change.report(devices, now, final, outcome, sheet, err);
    for (size_t i = 0; i < json_array_size(users); i++)
        report_staff(json_array_get(users, i), now, outcome, sheet);
}

static const struct aftermath receipts = {"/v1/users/receipts", "ids", INT64_MAX, is_over,
                                          .report = report};

#define USER_CHANGE                                                                                \
    .noun = "user", .name_field = "email", .usual_reason = "", .describe_one = describe_one,       \
    .describe_in_a_line = describe_user_in_a_line

const struct change user_suspending = {
    USER_CHANGE,
    .verb = "suspend",
    .title = "Suspend",
    .doing = "Suspending",
    .done = "Suspended",
    .unchanged = "Already blocked:",
    .tone = TONE_WARN,
    .effect = "Their laptops are held and their SSH sessions ended, and they cannot enroll, until "
              "they are restored. Their staff certificates are revoked for good.",
    .aftermath = &receipts,
    .declaration = &option_compromised,
};

const struct change user_offboarding = {
    USER_CHANGE,
    .verb = "offboard",
    .title = "Offboard",
    .doing = "Offboarding",
    .done = "Offboarded",
    .unchanged = "Already offboarded:",
    .tone = TONE_BAD,
    .effect =
        "Their laptops and staff certificates are revoked for good, their VMs are stopped, and "
        "they cannot enroll. Their records, events and files stay.",
    .aftermath = &receipts,
    .declaration = &option_compromised,
};

const struct change user_restoring = {
    USER_CHANGE,
    .verb = "restore",
    .title = "Restore",
    .doing = "Restoring",
    .done = "Restored",
    .unchanged = "Was not blocked:",
    .tone = TONE_ACCENT,
    .effect =
        "The laptops that the suspension held work again at once. Any other hold stays, and so "
        "does whatever was revoked.",
};
