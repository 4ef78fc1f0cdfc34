/* Repeatable random choices, so that every demo has the same people. Never for secrets. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Any value is a seed. */
struct dice {
    uint64_t state;
};

/* From 0 to count - 1. */
size_t dice_index(struct dice *dice, size_t count);

/* From low up to but not including high; low if there is no such number. */
int64_t dice_between(struct dice *dice, int64_t low, int64_t high);

bool dice_chance(struct dice *dice, size_t percent);

/* Fills all `size` bytes: characters of the alphabet, and a terminator. */
void dice_spell(struct dice *dice, const char *alphabet, char *text, size_t size);
