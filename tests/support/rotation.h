/* Rotating a site's authorities with sandbox-admin, as its first admin. */
#pragma once

#include "tests/support/site.h"

/* sandbox-admin has rewritten the admin's files and the site's ca.pem: site->admin and
 * site->stranger take up what they now hold. */
void rotation_reload(struct site *site);

/* Each does that afterwards, and returns what the command said. `chain` may be NULL. */
const char *rotation_start(struct site *site, const char *chain);
const char *rotation_finish(struct site *site);

/* The names of those who have not moved, as "a b c". */
const char *stragglers(struct site *site);

/* How many certificates the file holds. */
size_t certificates_in(struct site *site, const char *path);

/* Enrolls a laptop with sandbox-connect, into the folder that is returned. */
const char *enroll_into(struct site *site, const char *name);
