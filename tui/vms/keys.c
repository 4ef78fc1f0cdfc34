/* The keys that act on VMs. */
#include "api/model/unlisted_hosts.h"
#include "base/text.h"
#include "tui/command/table.h"
#include "tui/vms/vms.h"

/* The target is the VM's id, so that the answer goes to the VM that was asked about. */
static void run_answer(struct console *console, const struct question *question, const char *answer)
{
    struct arguments arguments = {0};
    strlist_add(&arguments.words, json_string_value(question->targets));
    strlist_split(&arguments.words, answer, " ");
    task_start(task_new(console, question->command, &arguments, NULL));
}

/* Asks on the bottom line, with the present setting filled in to be edited. */
static void ask(struct console *console, const struct binding *binding, const char *format,
                const char *vm, const char *hint, const char *preset)
{
    AUTO_FREE char *id = focus_key(console, &vms_resource);
    AUTO_FREE char *name = text_safe(vm);
    AUTO_FREE char *safe = text_safe(preset);
    if (*id && *name) {
        input_ask(console,
                  (struct question){xasprintf(format, name), hint, command_named(binding->command),
                                    json_string(id), run_answer},
                  safe);
        return;
    }
    notices_add(&console->notices, NOTICE_BRIEF, TONE_WARN, "Nothing is selected.");
    input_drop_held(console);
}

static void act_set_egress(struct console *console, const struct binding *binding,
                           UNUSED int32_t key)
{
    AUTO_JSON json_t *focus = nav_focus(console);
    const json_t *vm = link_row(focus);
    const json_t *hosts = json_object_get(vm, "egress_hosts");
    AUTO_BUF struct buf now = {0};

    /* The answer starts empty unless there are hosts to edit. */
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        AUTO_FREE char *host = json_display(json_array_get(hosts, i));
        buf_printf(&now, "%s %s", i ? "" : json_text(vm, "egress"), host);
    }
    ask(console, binding, "Egress of %s: ", json_text(vm, "name"),
        "none, model, packages, named HOST..., open or default. Esc changes nothing.",
        buf_text(&now));
}

static void act_allow_host(struct console *console, const struct binding *binding,
                           UNUSED int32_t key)
{
    AUTO_JSON json_t *focus = nav_focus(console);
    const json_t *host = link_row(focus);
    const char *name = json_text(host, "host");
    const bool is_unlisted =
        text_equal(name, UNLISTED_REFUSED_HOSTS) || text_equal(name, UNLISTED_REACHED_HOSTS);
    ask(console, binding, "Let %s reach: ", json_text(host, "vm"),
        "Enter allows it. A lower level becomes named, with Vertex AI and the mirrors.",
        is_unlisted ? "" : name);
}

static bool on_host(const struct console *console)
{
    return nav_focus_screen(console) == &hosts_screen;
}

static bool has_vms_offer(const struct console *console)
{
    return offer_count(console, "vms stop") > 0;
}

// clang-format off
const struct binding vm_keys[] = {
    {{'S'}, ON_A_SCREEN, act_on_selection, "S", "stop the selected VM, or those on a receipt",
     "stop", ON_ROW("vms stop")},
    {{'U'}, ON_A_SCREEN, act_on_selection, "U", "start the selected VM", "start",
     ON_ROW("vms start")},
    {{'D'}, ON_A_SCREEN, act_on_selection, "D", "discard the homes that the selected VM has set aside",
     ON_ROW("vms discard")},
    {{'E'}, ON_A_SCREEN, act_set_egress, "E", "set what the selected VM may reach", "egress",
     ON_ROW("vms egress")},
    {{'A'}, ON_A_SCREEN, act_allow_host, "A", "allow the selected host, on a VM's page", "allow",
     WHERE("vms allow", on_host)},
    {{'S'}, IN_PAGER, act_on_offer, "S", .footer = "stop the sandbox", .command = "vms stop",
     .applies = has_vms_offer},
    {.run = NULL},
};
// clang-format on
