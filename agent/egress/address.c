#include "agent/egress/address.h"

#include "base/alloc.h"

#include <arpa/inet.h>
#include <stdbool.h>
#include <string.h>

struct range {
    const char *start;
    unsigned bits;
    enum address_kind kind;
    unsigned inner_at; /* if not 0: the byte at which an IPv4 address is held */
};

/* In both, the first match wins, and the last row matches all. */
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
