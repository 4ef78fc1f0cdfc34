/* Renewing a staff certificate as it is used. The key never changes, so there is one thing to
 * write, and the old certificate works until it has been written. */
#pragma once

#include "api/client.h"

#define RENEWAL_PATH "/v1/admins/renew"

/* Makes an identity that was opened from `cert_name` renewable, and takes up a later certificate
 * from the spare folder, which may be NULL, if an earlier renewal left one there. */
void renewal_adopt(struct identity *identity, const char *cert_name, const char *spare_folder);

/* Fails unless this is a staff certificate of the portal's and its successor could be kept. */
bool renewal_check(const struct api *api, struct error *err);

/* True once a third of such a certificate's life has passed, until it ends. */
bool renewal_is_due(const struct api *api);

/* Saves the certificate in the portal's reply, and has the client use it from now on. Returns a
 * sentence that says so, which the caller frees. */
char *renewal_keep(struct api *api, const json_t *reply, struct error *err);
