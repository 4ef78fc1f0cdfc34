#include "demo/rng.h"

#include <string.h>

/* SplitMix64. */
static uint64_t next_bits(struct rng *rng)
{
    rng->state += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t bits = rng->state;
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

size_t rng_index(struct rng *rng, size_t count)
{
    return count ? (size_t)(next_bits(rng) % count) : 0;
}

int64_t rng_between(struct rng *rng, int64_t low, int64_t high)
{
    return high > low ? low + (int64_t)(next_bits(rng) % (uint64_t)(high - low)) : low;
}

bool rng_chance(struct rng *rng, size_t percent)
{
    return rng_index(rng, 100) < percent;
}

void rng_spell(struct rng *rng, const char *alphabet, char *text, size_t size)
{
    const size_t letters = strlen(alphabet);
    for (size_t i = 0; i + 1 < size; i++)
        text[i] = alphabet[rng_index(rng, letters)];
    text[size - 1] = '\0';
}
