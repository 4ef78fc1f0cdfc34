/* Repeatable random choices, so that every demo has the same people. Never for secrets. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Any value is a seed. */
struct rng {
    uint64_t state;
};

/* From 0 to count - 1. */
size_t rng_index(struct rng *rng, size_t count);

/* From low up to but not including high; low if there is no such number. */
int64_t rng_between(struct rng *rng, int64_t low, int64_t high);

bool rng_chance(struct rng *rng, size_t percent);

/* Fills all `size` bytes: characters of the alphabet, and a terminator. */
void rng_spell(struct rng *rng, const char *alphabet, char *text, size_t size);
