/* Why a person cannot connect, laid out for someone who has them on the phone. */
#include "base/buf.h"
#include "base/text.h"
#include "tui/command/table.h"
#include "tui/devices/devices.h"
#include "tui/users/users.h"

static const struct look {
    const char *status;
    const char *sign;
    enum tone tone;
} looks[] = {{"ok", "✓", TONE_GOOD},
             {"note", "!", TONE_WARN},
             {"broken", "✗", TONE_BAD},
             {"not_checked", "·", TONE_QUIET}};

static const struct look *look_of(const json_t *link)
{
    const struct look *look = looks;
    while (look < looks + COUNT(looks) - 1 && !text_equal(look->status, json_text(link, "status")))
        look++;
    return look;
}

static void describe_advice(struct sheet *sheet, const json_t *diagnosis)
{
    AUTO_BUF struct buf others = {0};
    size_t i = 0;
    const json_t *other = NULL;
    json_array_foreach (json_object_get(diagnosis, "other_devices"), i, other)
        buf_printf(&others, "%s%s (%s)", i ? ", " : "", json_text(other, "name"),
                   json_text(other, "status"));
    sheet_fact(sheet, "Say", TONE_STRONG, "“%s”", json_text(diagnosis, "say"));
    sheet_fact(sheet, "Do", TONE_PLAIN, "%s", json_text(diagnosis, "fix"));
    if (others.length)
        sheet_fact(sheet, "Also has", TONE_QUIET,
                   "%s. To ask about one, press d on it, or add --device.", buf_text(&others));
}

static void describe_diagnosis(struct sheet *sheet, const json_t *diagnosis, UNUSED int64_t now)
{
    const bool fine = text_equal(json_text(diagnosis, "status"), "ok");
    sheet_text(sheet, fine ? TONE_GOOD : TONE_BAD,
               fine ? "Nothing stops %s from connecting." : "%s cannot connect.",
               json_text(diagnosis, "email"));
    sheet_gap(sheet);
    size_t i = 0;
    const json_t *link = NULL;
    json_array_foreach (json_object_get(diagnosis, "links"), i, link) {
        const struct look *look = look_of(link);
        sheet_fact(sheet, json_text(link, "title"), look->tone, "%s %s", look->sign,
                   *json_text(link, "finding") ? json_text(link, "finding") : "not checked");
    }
    sheet_gap(sheet);
    describe_advice(sheet, diagnosis);
}

void describe_diagnosis_briefly(struct sheet *sheet, const json_t *diagnosis, UNUSED int64_t now)
{
    const json_t *links = json_object_get(diagnosis, "links");
    const bool fine = text_equal(json_text(diagnosis, "status"), "ok");
    AUTO_BUF struct buf chain = {0};
    size_t i = 0;
    const json_t *link = NULL;
    json_array_foreach (links, i, link)
        if (*json_text(link, "finding"))
            buf_printf(&chain, "%s%s%s", i ? " " : "", look_of(link)->sign,
                       json_text(link, "title"));
    sheet_text(sheet, fine ? TONE_GOOD : TONE_QUIET, "%s", buf_text(&chain));
    json_array_foreach (links, i, link)
        if (look_of(link)->tone == TONE_WARN || look_of(link)->tone == TONE_BAD ||
            (fine && i + 1 == json_array_size(links)))
            sheet_fact(sheet, json_text(link, "title"), look_of(link)->tone, "%s",
                       json_text(link, "finding"));
    if (!fine)
        describe_advice(sheet, diagnosis);
    sheet_gap(sheet);
}

static const struct option_spec option_device = {"device", .value = "DEVICE",
                                                 .help = "which of their laptops"};

static void on_diagnosis(struct invocation *invocation, json_t *diagnosis)
{
    AUTO_SHEET struct sheet sheet = {0};
    describe_diagnosis(&sheet, diagnosis, api_now(invocation->api));
    invocation_succeed(
        invocation, &(struct outcome){.value = diagnosis, .sheet = &sheet, .title = "Diagnosis"});
}

static void run_users_diagnose(struct invocation *invocation)
{
    AUTO_FREE char *route = api_path("users", invocation_operand(invocation), "/diagnosis");
    AUTO_BUF struct buf path = {0};
    buf_add(&path, route);
    api_add_parameter(&path, "device", invocation_option(invocation, &option_device));
    invocation_send(invocation, (struct api_request){.path = buf_text(&path)}, on_diagnosis);
}

const struct command users_diagnose_command = {"users diagnose",
                                               "EMAIL",
                                               "find out why they cannot connect",
                                               run_users_diagnose,
                                               TAKES_ONE,
                                               &users_resource,
                                               PERMIT_READ_DEVICES,
                                               .options = OPTIONS(&option_device)};

/* Diagnoses the person that the row in focus belongs to, and its laptop if it has one. */
static void act_diagnose(struct console *console, const struct binding *binding, UNUSED int32_t key)
{
    const struct command *command = command_named(binding->command);
    AUTO_FREE char *laptop = nav_focus_screen(console) == &enrollments_screen
                                 ? xstrdup("")
                                 : focus_key(console, &devices_resource);
    json_t *targets = target_in_focus(console, command->resource);
    struct arguments arguments = {0};
    if (targets && *laptop)
        arguments_set(&arguments, &option_device, laptop);
    if (targets)
        task_start(task_new(console, command, &arguments, targets));
}

// clang-format off
const struct binding diagnosis_keys[] = {
    {{'d'}, ON_A_SCREEN, act_diagnose, "d", "diagnose why that person cannot connect",
     "diagnose", .command = "users diagnose", .dependence = ON_ROWS, .applies = near_person},
    {.run = NULL},
};
// clang-format on
