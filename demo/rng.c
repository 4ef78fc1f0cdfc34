#include "demo/rng.h"

#include <string.h>

/* SplitMix64. */
static uint64_t roll(struct dice *dice)
{
    dice->state += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t bits = dice->state;
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

size_t dice_index(struct dice *dice, size_t count)
{
    return count ? (size_t)(roll(dice) % count) : 0;
}

int64_t dice_between(struct dice *dice, int64_t low, int64_t high)
{
    return high > low ? low + (int64_t)(roll(dice) % (uint64_t)(high - low)) : low;
}

bool dice_chance(struct dice *dice, size_t percent)
{
    return dice_index(dice, 100) < percent;
}

void dice_spell(struct dice *dice, const char *alphabet, char *text, size_t size)
{
    const size_t letters = strlen(alphabet);
    for (size_t i = 0; i + 1 < size; i++)
        text[i] = alphabet[dice_index(dice, letters)];
    text[size - 1] = '\0';
}
