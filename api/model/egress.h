/* Where a sandbox may connect to: the levels, and hosts as people and programs write them. */
#pragma once

#include "base/error.h"
#include "base/net/url.h"

/* Each allows all that the one before does. */
enum egress_level {
    EGRESS_NONE,
    EGRESS_MODEL,
    EGRESS_PACKAGES,
    EGRESS_NAMED,
    EGRESS_OPEN,
};

/* Indexed by level, ended by NULL. */
extern const char *const egress_level_names[];

/* An unknown name counts as none. */
enum egress_level egress_level_named(const char *name);

enum {
    EGRESS_USUAL_PORT = 443,
    EGRESS_MOST_HOSTS = 100,
};

/* Reads HOST[:PORT], where HOST is a name, *.NAME or an IP address, into its one spelling. */
bool egress_host_parse(const char *text, struct endpoint *host, struct error *err);

/* Without the port if that is the usual one. The caller frees it. */
char *egress_host_format(const struct endpoint *host);

/* *.example.com covers a.example.com and a.b.example.com, but not example.com. */
bool egress_host_covers(const struct endpoint *listed, const struct endpoint *target);
