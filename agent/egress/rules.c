#include "agent/egress/rules.h"

#include "base/alloc.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

struct range {
    const char *start;
    unsigned bits;
    enum address_kind kind;
    unsigned inner_at; /* if not 0: the byte at which an IPv4 address is held */
};

/* In both tables the first match wins, and the last row matches every address. */
static const struct range v4_ranges[] = {
    {"0.0.0.0", 8, .kind = ADDRESS_RESERVED},        {"10.0.0.0", 8, .kind = ADDRESS_PRIVATE},
    {"100.64.0.0", 10, .kind = ADDRESS_PRIVATE},     {"127.0.0.0", 8, .kind = ADDRESS_LOOPBACK},
    {"169.254.0.0", 16, .kind = ADDRESS_LINK_LOCAL}, {"172.16.0.0", 12, .kind = ADDRESS_PRIVATE},
    {"192.0.0.0", 24, .kind = ADDRESS_RESERVED},     {"192.168.0.0", 16, .kind = ADDRESS_PRIVATE},
    {"198.18.0.0", 15, .kind = ADDRESS_PRIVATE},     {"224.0.0.0", 3, .kind = ADDRESS_RESERVED},
    {"0.0.0.0", 0, .kind = ADDRESS_PUBLIC},
};

static const struct range v6_ranges[] = {
    {"::1", 128, .kind = ADDRESS_LOOPBACK},     {"::ffff:0:0", 96, .inner_at = 12},
    {"64:ff9b::", 96, .inner_at = 12},          {"2002::", 16, .inner_at = 2},
    {"2001::", 32, .kind = ADDRESS_RESERVED}, /* Teredo hides the address that it leads to */
    {"2000::", 3, .kind = ADDRESS_PUBLIC},      {"fc00::", 7, .kind = ADDRESS_PRIVATE},
    {"fe80::", 10, .kind = ADDRESS_LINK_LOCAL}, {"::", 0, .kind = ADDRESS_RESERVED},
};

static bool holds(const struct range *range, int family, const unsigned char *address)
{
    unsigned char start[sizeof(struct in6_addr)] = {0};
    inet_pton(family, range->start, start);
    const unsigned whole = range->bits / 8;
    const unsigned rest = range->bits % 8;
    return memcmp(start, address, whole) == 0 &&
           (rest == 0 || (start[whole] ^ address[whole]) >> (8 - rest) == 0);
}

static const struct range *find_range(int family, const unsigned char *address)
{
    const struct range *range = family == AF_INET ? v4_ranges : v6_ranges;
    while (!holds(range, family, address))
        range++;
    return range;
}

enum address_kind address_kind(const char *numeric)
{
    unsigned char address[sizeof(struct in6_addr)] = {0};
    if (inet_pton(AF_INET, numeric, address) == 1)
        return find_range(AF_INET, address)->kind;
    if (inet_pton(AF_INET6, numeric, address) != 1)
        return ADDRESS_RESERVED;
    const struct range *range = find_range(AF_INET6, address);
    return range->inner_at ? find_range(AF_INET, address + range->inner_at)->kind : range->kind;
}

const char *address_kind_name(enum address_kind kind)
{
    static const char *const names[] = {"public", "private", "link-local", "loopback", "reserved"};
    return names[kind];
}

static enum egress_level level_of(const json_t *rules)
{
    return egress_level_named(json_text(rules, "level"));
}

/* True if the level reaches `from`, and that list covers the target. */
static bool lists(const json_t *rules, const char *list, enum egress_level from,
                  const struct endpoint *target)
{
    size_t i = 0;
    const json_t *item = NULL;
    json_array_foreach (json_object_get(rules, list), i, item) {
        AUTO_ERROR struct error err = {0};
        struct endpoint listed;
        if (level_of(rules) >= from && json_is_string(item) &&
            egress_host_parse(json_string_value(item), &listed, &err) &&
            egress_host_covers(&listed, target))
            return true;
    }
    return false;
}

/* True for Vertex AI in any location. A spent budget blocks it even at the level `open`. */
static bool serves_models(const json_t *rules, const struct endpoint *target)
{
    return lists(rules, "model", EGRESS_NONE, target) ||
           (strstr(target->host, "aiplatform.") && lists(rules, "google", EGRESS_NONE, target));
}

char *rules_refuse_host(const json_t *rules, const struct endpoint *target)
{
    if (json_flag(rules, "model_blocked") && serves_models(rules, target))
        return xstrdup("the budget is spent");
    if (lists(rules, "model", EGRESS_MODEL, target) ||
        lists(rules, "mirrors", EGRESS_PACKAGES, target) ||
        lists(rules, "hosts", EGRESS_NAMED, target))
        return NULL;
    if (level_of(rules) == EGRESS_NAMED)
        return xstrdup("not among the named hosts");
    if (level_of(rules) != EGRESS_OPEN)
        return xasprintf("egress is %s", egress_level_names[level_of(rules)]);
    return target->port == EGRESS_USUAL_PORT ? NULL : xstrdup("the port is not named");
}

/* The resolved address is checked too, or the owner of an allowed name could point it at an
 * internal address. The exceptions are localhost, and the organisation's own mirrors on its private
 * network. */
char *rules_refuse_address(const json_t *rules, const struct endpoint *target, const char *address)
{
    char *why = rules_refuse_host(rules, target);
    if (why)
        return why;
    const enum address_kind kind = address_kind(address);
    struct endpoint resolved = {.port = target->port};
    snprintf(resolved.host, sizeof resolved.host, "%s", address);
    const struct endpoint *named =
        kind == ADDRESS_LOOPBACK && text_equal(target->host, "localhost") ? target : &resolved;
    if (kind == ADDRESS_PUBLIC || lists(rules, "hosts", EGRESS_NAMED, &resolved) ||
        lists(rules, "hosts", EGRESS_NAMED, named) ||
        lists(rules, "mirrors", EGRESS_PACKAGES, kind == ADDRESS_PRIVATE ? target : named))
        return NULL;
    return xasprintf("the %s address %s is not named", address_kind_name(kind), address);
}
