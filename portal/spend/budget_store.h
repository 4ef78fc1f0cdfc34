/* Monthly budgets, whom they block, and the alerts that have been given. */
#pragma once

#include "api/model/event.h"
#include "api/model/spend.h"
#include "base/decimal.h"
#include "portal/db/store.h"

struct budget {
    enum spend_by kind; /* BY_USER or BY_TEAM */
    const char *name;   /* an email address or a team */
    int month;          /* from which it holds */
    bool exists;        /* if not, none holds from that month */
    decimal amount;
    const char *currency;
    bool blocks; /* model calls, once it is spent */
};

/* Its event names no amount. */
bool store_set_budget(struct store *store, const struct actor *by, const struct budget *budget,
                      struct error *err);

/* Those of a kind that hold in the month. `key` is the name folded. */
bool store_each_budget(struct store *store, enum spend_by kind, int month,
                       void (*visit)(void *context, const char *key, const struct budget *budget),
                       void *context, struct error *err);

/* Sets *budget, which the caller frees, to the spent budget that blocks the person's model calls
 * now ("their own budget", "the budget of team Research"), or to NULL. It never holds an amount. */
bool store_budget_block(struct store *store, const char *email, char **budget, struct error *err);

/* The same for everyone who is blocked, as an object by email address. */
json_t *store_budget_blocks(struct store *store, struct error *err);

/* NULL lifts it. It is an event, and the person's VMs are told. */
bool store_set_budget_block(struct store *store, const char *email, const char *budget,
                            struct error *err);

/* An alert is given once under its key. Giving it records an event without its amounts. */
bool store_has_notice(struct store *store, const char *key, bool *has, struct error *err);
bool store_give_notice(struct store *store, const char *key, const json_t *alert,
                       struct error *err);

/* The alert behind an event, with its amounts; *alert stays NULL if there is none. */
bool store_notice_of(struct store *store, int64_t seq, json_t **alert, struct error *err);
