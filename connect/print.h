#pragma once

#include <stdint.h>

/* A labelled line on standard output. The value may be anyone's text. */
void print_fact(const char *label, const char *value);

/* When the certificate ends, as such a line. */
void print_expiry(int64_t expires);
