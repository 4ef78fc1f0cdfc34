/* People, and the invites that let them enroll a laptop. Emails here are already normalised. */
#pragma once

#include "api/model/user.h"
#include "portal/db/store.h"

struct new_user {
    const char *email;
    const char *name;
    const char *team;
    const char *project;
    int from; /* the billing day from which the team and project hold; 0 for today */
};

/* ERROR_CONFLICT if the user exists. */
bool store_add_user(struct store *store, const struct actor *by, const struct new_user *user,
                    struct error *err);

/* A member that is NULL stays as it is. ERROR_NOT_FOUND if there is no such user. */
bool store_set_user(struct store *store, const struct actor *by, const struct new_user *user,
                    bool *changed, struct error *err);

/* ERROR_NOT_FOUND if there is no such user. */
bool store_user_status(struct store *store, const char *email, enum user_status *status,
                       struct error *err);
/* Fails if the person is suspended or offboarded. Someone who is no user passes. */
bool store_check_not_blocked(struct store *store, const char *email, struct error *err);

bool store_user_exists(struct store *store, const char *email, bool *exists, struct error *err);
bool store_user_has_had_device(struct store *store, const char *email, bool *has,
                               struct error *err);

enum invite_state {
    INVITE_UNKNOWN,
    INVITE_OPEN,
    INVITE_EXPIRED,
    INVITE_USED,
    INVITE_VOID, /* by a block of the person or a device of theirs, or a revoke of its issuer */
};

struct invite {
    enum invite_state state;
    int64_t rowid;
    char *user; /* the caller frees it */
};

bool store_add_invite(struct store *store, const struct actor *by, const char *email,
                      const char *code, int64_t expires, struct error *err);
bool store_find_invite(struct store *store, const char *code, struct invite *invite,
                       struct error *err);

/* INVITE_UNKNOWN if the person was never invited. */
bool store_latest_invite(struct store *store, const char *email, enum invite_state *state,
                         struct error *err);
/* Sets *used to whether the invite was still open. */
bool store_use_invite(struct store *store, int64_t rowid, bool *used, struct error *err);
bool store_void_invites(struct store *store, const char *email, struct error *err);
