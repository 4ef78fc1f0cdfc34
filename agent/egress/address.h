/* What kind of place an IP address leads to. */
#pragma once

enum address_kind {
    ADDRESS_PUBLIC,
    ADDRESS_PRIVATE,
    ADDRESS_LINK_LOCAL, /* where clouds keep their metadata, and so their credentials */
    ADDRESS_LOOPBACK,
    ADDRESS_RESERVED, /* multicast, unspecified, unassigned, or not an address at all */
};

/* An IPv4 address inside an IPv6 one counts as itself. */
enum address_kind address_kind(const char *numeric);

const char *address_kind_name(enum address_kind kind);
