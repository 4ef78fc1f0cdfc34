/* Who was in which team, and had which project, on which days. */
#pragma once

#include "portal/db/store.h"

/* Stored as numbers. */
enum assignment_kind {
    ASSIGNED_TEAM,
    ASSIGNED_PROJECT,
};

struct assignment {
    const char *user;
    enum assignment_kind kind;
    int since;        /* a billing day */
    const char *name; /* "" for none */
    const char *key;  /* the name folded; the store sets this and the next */
    int64_t made;
};

/* The assignment applies from its day on, and replaces any that began then or later. A first
 * assignment also covers all earlier days. */
bool store_assign(struct store *store, const struct assignment *assignment, struct error *err);

/* In order of person, kind and day. */
bool store_each_assignment(struct store *store,
                           void (*visit)(void *context, const struct assignment *assignment),
                           void *context, struct error *err);

/* Each adds email addresses: of a team's members today, and of those whose name holds the folded
 * text. */
bool store_team_members(struct store *store, const char *team, struct strlist *emails,
                        struct error *err);
bool store_people_named(struct store *store, const char *folded, struct strlist *emails,
                        struct error *err);

/* Adds the person's name, or nothing. */
bool store_name_of(struct store *store, const char *email, struct strlist *name, struct error *err);
