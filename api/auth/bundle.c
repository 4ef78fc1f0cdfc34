#include "api/auth/bundle.h"

#include "api/auth/rewrite.h"
#include "api/model/trust.h"
#include "base/crypto/pki.h"
#include "base/file.h"

#include <stdlib.h>
#include <string.h>

/* The spare copy is named after the contents that it replaces, so it is ignored once the original
 * file changes. */
void bundle_adopt(struct identity *identity, const char *name, const char *spare_folder)
{
    string_set(&identity->authorities_name, name);
    if (!spare_folder)
        return;
    AUTO_FREE char *origin = xasprintf("%s %s", identity->portal, identity->authorities);
    free(identity->authorities_spare);
    identity->authorities_spare =
        xasprintf("%s/ca-%.16s.pem", spare_folder, secret_hash(origin).text);

    AUTO_ERROR struct error absent = {0};
    AUTO_FREE char *text = file_read(identity->authorities_spare, &absent);
    AUTO_CERTS STACK_OF(X509) *learned = text ? certs_from_pem(text) : NULL;
    if (sk_X509_num(learned) <= 0)
        return;
    free(identity->authorities);
    identity->authorities = certs_to_pem(learned);
}

/* A file that holds anything else, such as the organisation's root, is not this portal's to change.
 */
static bool holds_only_the_portals(const char *name, const char *bundle, const char *retired)
{
    AUTO_WIPE char *text = rewrite_read(name);
    if (!text || strstr(text, "PRIVATE KEY"))
        return false;
    AUTO_STRLIST struct strlist held = {0};
    cert_split_bundle(text, &held);
    for (size_t i = 0; i < held.count; i++)
        if (!strstr(bundle, held.items[i]) && !strstr(retired, held.items[i]))
            return false;
    return held.count > 0;
}

char *bundle_keep(struct api *api, const json_t *reply, struct error *err)
{
    const char *name = api->identity->authorities_name;
    const char *spare = api->identity->authorities_spare;
    AUTO_FREE char *bundle = trust_read_bundle(reply, err);
    if (!bundle)
        return NULL;
    const bool in_place = holds_only_the_portals(name, bundle, json_text(reply, "retired")) &&
                          rewrite_write(name, bundle);
    if (!in_place &&
        (!rewrite_prepare_spare(name, spare, err) || !file_write(spare, bundle, FILE_PUBLIC, err)))
        return NULL;
    api_use_authorities(api, bundle);

    if (in_place)
        return xasprintf("The portal's authorities have changed. Saved them in %s.", name);
    return xasprintf("%s was left as it is, so the portal's own authorities are kept in %s and "
                     "trusted in its place.",
                     name, spare);
}
