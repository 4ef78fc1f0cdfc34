/* Reduces Claude Code's OTLP/HTTP JSON logs to the figures that may leave the VM. */
#pragma once

#include "base/json.h"

enum token_kind {
    TOKENS_INPUT,
    TOKENS_OUTPUT,
    TOKENS_CACHE_READ,
    TOKENS_CACHE_WRITE,
    TOKEN_KINDS,
};

#define PICOS_PER_DOLLAR INT64_C(1000000000000)
#define UNPRICED INT64_C(-1)

/* No member can hold a prompt, or anything else that a person wrote. */
struct model_call {
    char id[17]; /* a hash: the same whenever this call is sent again */
    char model[81];
    int64_t time;
    int64_t tokens[TOKEN_KINDS];
    int64_t cost; /* in picodollars, or UNPRICED */
};

/* Free `items`. */
struct model_calls {
    struct model_call *items;
    size_t count;
};

/* Adds the api_request events, except those with an impossible token count or cost. */
void otlp_read_calls(const json_t *logs, int64_t now, struct model_calls *calls);

/* True for every call that otlp_read_calls returns. */
bool otlp_call_is_valid(const struct model_call *call);
