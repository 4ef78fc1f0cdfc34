/* Making up people and their laptops. No email address or laptop name is given out twice. */
#pragma once

#include "demo/rng.h"

struct inventor;

struct team {
    const char *name;
};

/* Its strings are the inventor's, as are a machine's. */
struct person {
    const char *email;
    const char *name;
    const struct team *team;
    const char *given, *family; /* in ASCII */
    const char *written_given;
    const char *laptop_format; /* optional: their culture's way to name a laptop */
};

struct machine {
    const char *name;
    const char *model;
    const char *os;
    char serial[11];
};

struct inventor *inventor_new(void);
void inventor_free(struct inventor *inventor);

const struct team *invent_team(struct inventor *inventor);
struct person invent_person(struct inventor *inventor);
struct machine invent_machine(struct inventor *inventor, const struct person *owner);
