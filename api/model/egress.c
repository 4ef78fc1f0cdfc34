/* The hosts that a sandbox may reach, and those that it has tried. */
#include "api/model/egress.h"

#include "api/model/descriptor.h"
#include "base/strlist.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <netinet/in.h>
#include <string.h>

static const struct field host_fields[] = {
    {"id", "Id", FIELD_TEXT, .traits = FILTERS},
    {"host", "Host", FIELD_TEXT, .traits = FINDS | SORTS | BRIEF},
    {"vm", "VM", FIELD_TEXT, .traits = FINDS | SORTS | BRIEF},
    {"vm_id", "VM id", FIELD_TEXT, .traits = FINDS, .id_prefix = "vm_"},
    {"user", "Owner", FIELD_TEXT, .traits = FINDS, .alias = "owner"},
    {"status", "Latest", FIELD_CHOICE, .traits = FILTERS | SORTS | BRIEF,
     .choices = CHOICES("reached", "refused")},
    {"reached", "Reached", FIELD_NUMBER, .traits = FILTERS | SORTS | BRIEF},
    {"refused", "Refused", FIELD_NUMBER, .traits = FILTERS | SORTS | BRIEF},
    {"last_seen", "Last tried", FIELD_TIME, .traits = FILTERS | SORTS | BRIEF, .alias = "seen"},
    {"reason", "Reason", FIELD_TEXT, .traits = FILTERS | BRIEF},
};

const struct resource hosts_resource = {
    .name = "hosts",
    .singular = "host",
    .key = "id",
    .default_sort = "-last_seen",
    .permit = PERMIT_READ_VMS,
    .fields = host_fields,
    .field_count = COUNT(host_fields),
};

#define LABEL_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-_"
#define WILDCARD "*."

enum {
    LONGEST_LABEL = 63
};

const char *const egress_level_names[] = {"none", "model", "packages", "named", "open", NULL};

enum egress_level egress_level_named(const char *name)
{
    for (enum egress_level level = EGRESS_NONE; egress_level_names[level]; level++)
        if (text_equal(egress_level_names[level], name))
            return level;
    return EGRESS_NONE;
}

static bool respell_address(struct endpoint *host)
{
    struct in6_addr address;
    if (inet_pton(AF_INET, host->host, &address) == 1)
        return true;
    if (inet_pton(AF_INET6, host->host, &address) != 1)
        return false;
    if (IN6_IS_ADDR_V4MAPPED(&address))
        return inet_ntop(AF_INET, address.s6_addr + 12, host->host, sizeof host->host);
    return inet_ntop(AF_INET6, &address, host->host, sizeof host->host);
}

/* The last label begins with a letter, because resolvers take 127.1 and 0x7f000001 for addresses.
 */
static bool respell_name(char *name)
{
    for (char *c = name; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    char *label = text_starts_with(name, WILDCARD) ? name + strlen(WILDCARD) : name;
    for (;;) {
        const size_t length = strspn(label, LABEL_CHARACTERS);
        if (length == 0 || length > LONGEST_LABEL || (label[length] && label[length] != '.'))
            return false;
        if (!label[length] || !label[length + 1]) {
            label[length] = '\0';
            return *label >= 'a';
        }
        label += length + 1;
    }
}

static char *with_port(const char *text)
{
    const char *colon = strrchr(text, ':');
    if (*text != '[' && colon != strchr(text, ':'))
        return xasprintf("[%s]:%d", text, EGRESS_USUAL_PORT);
    return colon && !strchr(colon, ']') ? xstrdup(text)
                                        : xasprintf("%s:%d", text, EGRESS_USUAL_PORT);
}

bool egress_host_parse(const char *text, struct endpoint *host, struct error *err)
{
    AUTO_FREE char *whole = with_port(text);
    if (endpoint_parse(whole, host, err) && host->port != 0 &&
        (respell_address(host) || respell_name(host->host)))
        return true;
    error_set(err, ERROR_USAGE, "\"%s\" is not a host", text);
    return advise(err, "Write it like example.com, *.example.com or 10.0.0.5:5432, in ASCII and "
                       "with no scheme or path.");
}

char *egress_host_format(const struct endpoint *host)
{
    return host->port == EGRESS_USUAL_PORT ? xstrdup(host->host) : endpoint_format(host);
}

bool egress_host_covers(const struct endpoint *listed, const struct endpoint *target)
{
    if (listed->port != target->port)
        return false;
    if (!text_starts_with(listed->host, WILDCARD))
        return text_equal(listed->host, target->host);
    const char *ending = listed->host + 1;
    const size_t length = strlen(target->host);
    return length > strlen(ending) && text_equal(target->host + length - strlen(ending), ending);
}
