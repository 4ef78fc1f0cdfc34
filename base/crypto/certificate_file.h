/* A file of certificates in any form that an organisation's authority hands them out in. */
#pragma once

#include "base/error.h"

/* Reads PEM, one certificate in DER, or PKCS #7 in either encoding. The result is PEM of the
 * certificates alone, at least one, and the caller frees it. */
char *chain_file_read(const char *path, struct error *err);
