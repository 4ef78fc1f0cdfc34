/* Charts: sparklines, gauges and bars. */
#pragma once

#include "base/json.h"
#include "widgets/draw.h"

#include <stddef.h>

/* A column for each number of the list, scaled to the greatest. Only zero is a dot. The caller
 * frees it. */
char *plot_sparkline(const json_t *values);

/* A gauge that many columns wide, filled to the percentage. The caller frees it. */
char *plot_gauge(int percent, int width);

struct bar {
    double value;
    enum tone tone;
};

/* Upright bars, numbered from 1 along one axis and measured along the other. */
void plot_bars(const struct bar *bars, size_t count, struct area area);
