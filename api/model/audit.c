/* The audit log: its fields, its checkpoints, and the rows that are compared with it. */
#include "api/model/audited.h"
#include "api/model/checkpoint.h"
#include "api/model/descriptor.h"
#include "base/crypto/pki.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

static const struct field event_fields[] = {
    {"seq", "Seq", FIELD_NUMBER, .traits = FILTERS | SORTS | BRIEF},
    {"time", "Time", FIELD_TIME, .traits = FILTERS | BRIEF},
    {"type", "Type", FIELD_TEXT, .traits = FINDS | BRIEF},
    {"actor", "Actor", FIELD_TEXT, .traits = FINDS | BRIEF},
    {"target", "Target", FIELD_TEXT, .traits = FINDS | BRIEF},
    {"outcome", "Outcome", FIELD_TEXT, .traits = FINDS | BRIEF},
    {"user", "About", FIELD_TEXT, .traits = FINDS},
    {"device", "Device", FIELD_TEXT, .traits = FINDS, .id_prefix = "dev_"},
    {"address", "Address", FIELD_TEXT, .traits = FINDS},
    {"detail", "Detail", FIELD_JSON, .traits = FIELD_SEARCHED | BRIEF},
    {"hash", "Hash", FIELD_TEXT, .traits = 0},
};

const struct resource events_resource = {
    .name = "events",
    .singular = "event",
    .key = "seq",
    .default_sort = "seq",
    .permit = PERMIT_READ_AUDIT,
    .word_match = MATCH_WORD_START,
    .fields = event_fields,
    .field_count = COUNT(event_fields),
};

/* The authority's key signs certificates too, and no certificate can begin like this. */
static char *signed_text(const json_t *checkpoint)
{
    return xasprintf("sandbox-portal checkpoint\n%" PRId64 "\n%" PRId64 "\n%s\n%s\n%s\n%s\n",
                     json_number(checkpoint, "first"), json_number(checkpoint, "seq"),
                     json_text(checkpoint, "previous"), json_text(checkpoint, "hash"),
                     json_text(checkpoint, "time"), json_text(checkpoint, "filter"));
}

void checkpoint_sign(json_t *checkpoint, EVP_PKEY *key, const X509 *authority)
{
    AUTO_FREE char *text = signed_text(checkpoint);
    AUTO_FREE char *signature = signature_make(key, text);
    AUTO_FREE char *fingerprint = cert_fingerprint(authority);
    json_set_text(checkpoint, "authority", fingerprint);
    json_set_text(checkpoint, "signature", signature);
}

static bool is_signed_by(const json_t *checkpoint, EVP_PKEY *key)
{
    AUTO_FREE char *text = signed_text(checkpoint);
    return signature_is_good(key, text, json_text(checkpoint, "signature"));
}

struct signers signers_read(const char *bundle)
{
    AUTO_STRLIST struct strlist pems = {0};
    cert_split_bundle(bundle, &pems);
    struct signers signers = {.certs = xcalloc(pems.count + 1, sizeof(X509 *))};
    for (size_t i = 0; i < pems.count; i++) {
        signers.certs[i] = cert_from_pem(pems.items[i]);
        strlist_own(&signers.fingerprints, cert_fingerprint(signers.certs[i]));
    }
    return signers;
}

void signers_free(struct signers *signers)
{
    for (size_t i = 0; i < signers->fingerprints.count; i++)
        X509_free(signers->certs[i]);
    free(signers->certs);
    strlist_free(&signers->fingerprints);
}

enum signature checkpoint_check(const json_t *checkpoint, const struct signers *signers)
{
    const char *authority = json_text(checkpoint, "authority");
    for (size_t i = 0; i < signers->fingerprints.count; i++)
        if (text_equal(signers->fingerprints.items[i], authority))
            return is_signed_by(checkpoint, X509_get0_pubkey(signers->certs[i])) ? SIGNATURE_GOOD
                                                                                 : SIGNATURE_BAD;
    return *authority ? SIGNATURE_UNKNOWN : SIGNATURE_BAD;
}

const struct audited audited_kinds[AUDITED_KIND_COUNT] = {
    [AUDITED_DEVICES] = {"devices",
                         "laptop",
                         "laptops",
                         {"status", "user", "name", "serial", "blocked_by"}},
    [AUDITED_USERS] = {"users", "person", "people", {"status", "name", "team", "project"}},
    [AUDITED_ADMINS] = {"admins",
                        "staff certificate",
                        "staff certificates",
                        {"status", "email", "roles", "teams", "fingerprint"}},
    [AUDITED_VMS] = {"vms",
                     "VM",
                     "VMs",
                     {"status", "user", "name", "wanted", "stop", "home", "egress", "egress_hosts",
                      "folders"}},
};
