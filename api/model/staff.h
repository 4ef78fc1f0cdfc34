/* How a member of staff gets their certificate. */
#pragma once

enum staff_source {
    FROM_REQUEST, /* an admin signed their request */
    FROM_SIGN_IN, /* a role was granted, and they collect it by signing in */
    FROM_CARD,    /* the organisation's own authority issued it, and an admin mapped it */
};

/* Indexed by source, ended by NULL. */
extern const char *const staff_source_names[];

/* What to do where `login` cannot work. */
#define STAFF_BY_REQUEST                                                                           \
    "Make a request with 'sandbox-admin admins request', and have an admin sign it with "          \
    "'admins add EMAIL --role ROLE --csr FILE'."
