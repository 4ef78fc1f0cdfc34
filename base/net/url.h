/* URLs and listening addresses. Every char * returned is the caller's to free. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Percent-encodes all but letters, digits and "-._~". */
char *url_escape(const char *text);

/* Brings a portal's address to the form https://HOST[:PORT]; the scheme may be left out. */
char *url_of_portal(const char *text, struct error *err);

/* The same as a check, for a config key. */
bool url_check_portal(const char *text, struct error *err);

/* 443 for a URL that names none. */
uint16_t url_port(const char *url);
char *url_host(const char *url);

bool url_is_loopback(const char *url);

/* True for https, or http to this machine, in plain ASCII and with no user name or fragment. */
bool url_is_protected(const char *url);

struct endpoint {
    char host[256]; /* the longest name that DNS allows, without brackets */
    uint16_t port;
};

/* Reads HOST:PORT or [IPV6]:PORT. */
bool endpoint_parse(const char *text, struct endpoint *endpoint, struct error *err);
char *endpoint_format(const struct endpoint *endpoint);
