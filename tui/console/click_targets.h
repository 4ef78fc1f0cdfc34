/* What the last frame drew that can be clicked. Zero-initialised means nothing. */
#pragma once

#include "widgets/draw.h"

enum spot_kind {
    SPOT_KEY,   /* the value is a key to press */
    SPOT_CRUMB, /* how many views to go back */
    SPOT_VIEW,  /* the view on top knows */
};

struct spot {
    struct area area;
    enum spot_kind kind;
    int value;
};

struct spots {
    struct spot *items;
    size_t count;
};

/* The first line of `from`, up to the column `end`. */
void spots_add(struct spots *spots, struct area from, int end, enum spot_kind kind, int value);
/* NULL if there is none there. */
const struct spot *spots_find(const struct spots *spots, int y, int x);
void spots_clear(struct spots *spots);
