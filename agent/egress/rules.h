/* What the proxy allows. `rules` is the portal's: {level, model, mirrors, hosts, google,
 * model_blocked}, with lists of hosts. NULL allows nothing. Nothing here touches the network. */
#pragma once

#include "api/model/egress.h"
#include "base/json.h"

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

/* Each returns why the connection is refused, which the caller frees; or NULL if it is not. */

/* Call it before resolving the name, since a DNS query itself carries data out. */
char *rules_refuse_host(const json_t *rules, const struct endpoint *target);

/* Checks the host, and also the numeric address that it resolved to. */
char *rules_refuse_address(const json_t *rules, const struct endpoint *target, const char *address);
