#include "connect/machine.h"

#include "base/file.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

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

json_t *machine_describe(void)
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
    return facts;
}
