/* Estimates come in US dollars. They are shown in the bill's currency where its rate is known. */
#pragma once

#include "portal/spend/state_store.h"

/* Checks the `usd_rate` setting, which is like "EUR 0.92". */
bool rate_check(const char *setting, struct error *err);

/* The bill's own rate, or else the setting's, or else dollars at 1. True if it is the setting's. */
bool rate_choose(const struct billed_month *billed, const char *setting, char currency[4],
                 decimal *rate);

decimal rate_convert(decimal dollars, decimal rate);
