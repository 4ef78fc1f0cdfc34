/* Grouping callers' IP addresses, for the limits that count them. */
#pragma once

/* What the address counts as: one IPv6 host can use a whole /64. The caller frees it. */
char *address_group(const char *address);

/* The range that one site is likely to have: an IPv4 /24 or an IPv6 /48. The caller frees it. */
char *address_network(const char *address);
