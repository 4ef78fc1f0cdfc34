#include "connect/enroll.h"

#include "api/auth/sign_in.h"
#include "base/file.h"
#include "base/text.h"
#include "connect/state.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#define GIVEN_FILE "laptop.json"

enum {
    FACT_MAX_BYTES = 100
};

/* The fact is what follows `marker` in the file or the command's output, up to a quote or the end
 * of the line. */
static const struct source {
    const char *system;
    const char *key;
    const char *file;
    const char *command;
    const char *marker;
} sources[] = {
    {"Linux", "serial", .file = "/sys/class/dmi/id/product_serial"},
    {"Linux", "model", .file = "/sys/class/dmi/id/product_name"},
    {"Linux", "os", .file = "/etc/os-release", .marker = "PRETTY_NAME=\""},
    {"Darwin", "serial", .command = "/usr/sbin/ioreg -rd1 -c IOPlatformExpertDevice",
     .marker = "\"IOPlatformSerialNumber\" = \""},
    {"Darwin", "model", .command = "/usr/sbin/sysctl -n hw.model"},
    {"Darwin", "os", .command = "echo macOS $(/usr/bin/sw_vers -productVersion)"},
};

static char *read_source(const struct source *source)
{
    AUTO_ERROR struct error unreadable_is_usual = {0};
    if (source->file)
        return file_read(source->file, &unreadable_is_usual);
    FILE *output = popen(source->command, "r"); // NOLINT(cert-env33-c): the commands are constants
    if (!output)
        return NULL;
    struct buf text = {0};
    for (int c; (c = getc(output)) != EOF;)
        buf_add_char(&text, (char)c);
    pclose(output);
    return buf_take(&text);
}

static void add_fact(json_t *facts, const struct source *source)
{
    AUTO_FREE char *text = read_source(source);
    const char *marker = source->marker ? source->marker : "";
    const char *found = text ? strstr(text, marker) : NULL;
    if (!found)
        return;
    found += strlen(marker);
    AUTO_FREE char *fact = xstrndup(found, LESSER(strcspn(found, "\"\n"), FACT_MAX_BYTES));
    json_set_nonempty(facts, source->key, fact);
}

static json_t *remembered(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, GIVEN_FILE);
    json_t *given = json_load_file(path, 0, NULL);
    return given ? given : json_object();
}

bool machine_remember(const char *folder, const char *name, const char *serial, struct error *err)
{
    if (!name && !serial)
        return true;
    AUTO_JSON json_t *given = remembered(folder);
    json_set_nonempty(given, "name", name);
    json_set_nonempty(given, "serial", serial);
    AUTO_FREE char *text = json_encode(given);
    return file_write_in(folder, GIVEN_FILE, text, FILE_PUBLIC, err);
}

json_t *machine_describe(const char *folder)
{
    struct utsname machine = {0};
    uname(&machine);
    json_t *facts = json_object();
    AUTO_FREE char *name = xstrndup(machine.nodename, strcspn(machine.nodename, "."));
    json_set_text(facts, "name", *name ? name : "laptop");
    json_set_text(facts, "os", machine.sysname);
    for (size_t i = 0; i < COUNT(sources); i++)
        if (text_equal(sources[i].system, machine.sysname))
            add_fact(facts, &sources[i]);
    json_object_update_new(facts, remembered(folder));
    return facts;
}

static json_t *collect(const struct enrolling *enrolling, const char *code, UNUSED void *context,
                       struct error *err)
{
    /* A renewal under way would otherwise write the old record's certificate over the new one. */
    AUTO_UNLOCK int lock = state_lock(enrolling->folder, STATE_LOCK_TIMEOUT, err);
    if (lock < 0)
        return NULL;
    json_t *reply = enrolling_collect(enrolling, code, err);
    if (reply && !json_object_get(reply, "step") &&
        !state_save(enrolling->folder, enrolling->identity->portal, enrolling->key, reply, err))
        json_release(&reply);
    return reply;
}

json_t *enroll_by_invite(const char *folder, const struct identity *identity, const json_t *machine,
                         const char *invite, struct error *err)
{
    AUTO_ENROLLING struct enrolling enrolling = {folder, .identity = identity};
    AUTO_JSON json_t *start = json_deep_copy(machine);
    json_set_text(start, "invite", invite);
    AUTO_JSON json_t *attempt = enrolling_start(&enrolling, start, err);
    json_t *device = attempt ? collect(&enrolling, json_text(attempt, "code"), NULL, err) : NULL;
    if (!device)
        skew_explain(identity, err);
    return device;
}

static char *say_whose(const json_t *device)
{
    return xasprintf("%s now belongs to %s.", json_text(device, "name"), json_text(device, "user"));
}

json_t *enroll_by_sign_in(const char *folder, const struct identity *identity,
                          const json_t *machine, bool open_browser, struct error *err)
{
    AUTO_ENROLLING struct enrolling enrolling = {folder, .identity = identity};
    const struct sign_in_plan plan = {machine,
                                      open_browser,
                                      stdout,
                                      collect,
                                      .title = "This laptop is enrolled",
                                      .sentence = say_whose};
    json_t *device = sign_in_run(&enrolling, &plan, err);
    if (!device)
        skew_explain(identity, err);
    return device;
}
