/* Getting a passphrase or PIN. It never comes from an argument or the environment, which other
 * programs can read. */
#pragma once

#include "base/error.h"

/* The first line of the file, or with no file what is typed, unseen, on the terminal. `what` is
 * like "passphrase for key.pem". Hold the result in an AUTO_WIPE variable. */
char *passphrase_get(const char *file, const char *what, struct error *err);
