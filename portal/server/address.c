#include "portal/server/address.h"

#include "base/alloc.h"

#include <arpa/inet.h>
#include <stdbool.h>
#include <string.h>

enum {
    IPV4_BYTES = 4,
    IPV4_SITE_BYTES = 3,
    IPV6_NETWORK_BYTES = 8,
    IPV6_SITE_BYTES = 6,
    MAPPED_AT = 12, /* where an IPv4 address lies in an IPv6 one */
};

/* The address with only its first bytes kept, so many for IPv4 and so many for IPv6. */
static char *address_prefix(const char *address, size_t four_bytes, size_t six_bytes)
{
    struct in6_addr parsed;
    char text[INET6_ADDRSTRLEN];
    unsigned char *bytes = parsed.s6_addr;
    bool is_six = inet_pton(AF_INET6, address, &parsed) == 1;
    if (is_six && IN6_IS_ADDR_V4MAPPED(&parsed)) {
        memmove(bytes, bytes + MAPPED_AT, IPV4_BYTES);
        is_six = false;
    } else if (!is_six && inet_pton(AF_INET, address, bytes) != 1) {
        return xstrdup(address);
    }
    const size_t kept = is_six ? six_bytes : four_bytes;
    memset(bytes + kept, 0, sizeof parsed.s6_addr - kept);
    return xstrdup(inet_ntop(is_six ? AF_INET6 : AF_INET, bytes, text, sizeof text));
}

char *address_group(const char *address)
{
    return address_prefix(address, IPV4_BYTES, IPV6_NETWORK_BYTES);
}

char *address_network(const char *address)
{
    return address_prefix(address, IPV4_SITE_BYTES, IPV6_SITE_BYTES);
}
