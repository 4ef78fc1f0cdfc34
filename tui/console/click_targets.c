#include "tui/console/click_targets.h"

#include <stdlib.h>

void spots_add(struct spots *spots, struct area from, int end, enum spot_kind kind, int value)
{
    spots->items = xreallocarray(spots->items, spots->count + 1, sizeof *spots->items);
    spots->items[spots->count++] =
        (struct spot){{from.y, from.x, LESSER(from.height, 1), end - from.x}, kind, value};
}

const struct spot *spots_find(const struct spots *spots, int y, int x)
{
    for (size_t i = 0; i < spots->count; i++)
        if (area_holds(spots->items[i].area, y, x))
            return &spots->items[i];
    return NULL;
}

void spots_clear(struct spots *spots)
{
    free(spots->items);
    *spots = (struct spots){0};
}
