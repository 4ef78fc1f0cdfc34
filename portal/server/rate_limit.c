#include "portal/server/rate_limit.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/crypto/secret.h"
#include "portal/server/address.h"

#include <stdlib.h>

#define MICROSECONDS INT64_C(1000) /* in a millisecond */

enum {
    SETS = 4096,
    WAYS = 4,
};

struct account {
    uint64_t name;
    int64_t paid_off; /* when the requests so far will have been earned, in microseconds */
};

struct limiter {
    int64_t price; /* of a request, in microseconds */
    char *salt;    /* so that nobody can choose addresses that share a set */
    struct account accounts[SETS][WAYS];
};

struct limiter *limiter_new(int64_t per_minute)
{
    struct limiter *limiter = xcalloc(1, sizeof *limiter);
    limiter->price = MINUTE * MICROSECONDS / per_minute;
    limiter->salt = secret_token();
    return limiter;
}

void limiter_free(struct limiter *limiter)
{
    if (limiter)
        free(limiter->salt);
    free(limiter);
}

static uint64_t name_of(const struct limiter *limiter, const char *address)
{
    AUTO_FREE char *group = address_group(address);
    AUTO_FREE char *salted = xasprintf("%s %s", limiter->salt, group);
    struct sha256_hex hash = secret_hash(salted);
    hash.text[2 * sizeof(uint64_t)] = '\0';
    return strtoull(hash.text, NULL, 16);
}

/* A new address replaces the entry with the least debt, so many addresses can neither lock others
 * out nor erase the debt of a heavy caller. */
static struct account *account_of(struct limiter *limiter, uint64_t name)
{
    struct account *set = limiter->accounts[name % SETS];
    struct account *lightest = set;
    for (struct account *account = set; account < set + WAYS; account++) {
        if (account->name == name)
            return account;
        if (account->paid_off < lightest->paid_off)
            lightest = account;
    }
    *lightest = (struct account){.name = name};
    return lightest;
}

int64_t limiter_take(struct limiter *limiter, const char *address, int64_t now)
{
    struct account *account = account_of(limiter, name_of(limiter, address));
    const int64_t paid_off = GREATER(account->paid_off, now * MICROSECONDS) + limiter->price;
    const int64_t excess = paid_off - (now + MINUTE) * MICROSECONDS;
    if (excess > 0)
        return (excess + MICROSECONDS - 1) / MICROSECONDS;
    account->paid_off = paid_off;
    return 0;
}
