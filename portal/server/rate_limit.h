/* How often each address may call the routes that need no certificate. Its memory is fixed. For the
 * loop's thread only. */
#pragma once

#include <stdint.h>

struct limiter;

/* An address may spend a whole minute's requests at once. */
struct limiter *limiter_new(int64_t per_minute);
void limiter_free(struct limiter *limiter);

/* 0 if the request may go ahead, and then it is counted; else the milliseconds until one may.
 * `now` is on the steady clock. */
int64_t limiter_take(struct limiter *limiter, const char *address, int64_t now);
