/* The portal's routes on a real store: cursors, filters as SQL, uploads, reports and every body.
 * An input is requests, a line each: METHOD PATH[?QUERY] [BODY]. All that they change is undone. */
#include "tests/fuzz/fuzz.h"

#include "base/crypto/pki.h"
#include "base/crypto/sshkey.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "portal/dispatch/router.h"
#include "tests/support/sample.h"

#include <string.h>

static struct sample sample;
static X509 *certificate;

/* What no input could guess. A request says $csr, $host_key and so on in place of each. */
static struct {
    char *csr, *host_key, *admin, *vm;
    char *id, *token; /* from the latest reply that had one */
} known;

static struct peer peer_for(enum audience audience)
{
    struct peer peer = {certificate, true, .kind = HOLDER_ADMIN, .not_after = INT64_MAX};
    const char *id = known.admin;
    if (audience == FOR_DEVICE || audience == FOR_VM) {
        peer.kind = audience == FOR_VM ? HOLDER_VM : HOLDER_DEVICE;
        id = audience == FOR_VM ? known.vm : sample.organisation.devices[MARIA_MBP].id;
    }
    peer.id = xstrdup(id);
    X509_up_ref(certificate);
    return peer;
}

/* Cuts the text at the mark, and returns what followed it. */
static char *cut_at(char *text, char mark)
{
    char *rest = strchrnul(text, mark);
    if (*rest)
        *rest++ = '\0';
    return rest;
}

static json_t *parameters_in(const char *query)
{
    AUTO_STRLIST struct strlist pairs = {0};
    strlist_split(&pairs, query, "&");
    json_t *parameters = json_object();
    for (size_t i = 0; i < pairs.count; i++) {
        const char *value = cut_at(pairs.items[i], '=');
        AUTO_FREE char *spaced = text_fill(value, (const char *const[][2]){{"+", " "}}, 1);
        json_set_text(parameters, pairs.items[i], spaced);
    }
    return parameters;
}

static void remember(char **slot, const json_t *reply, const char *key)
{
    if (*json_text(reply, key))
        string_set(slot, json_text(reply, key));
}

static void request(const char *line)
{
    const char *const names[][2] = {
        {"$csr", known.csr},     {"$host_key", known.host_key},
        {"$vm", known.vm},       {"$id", known.id},
        {"$token", known.token}, {"$device", sample.organisation.devices->id}};
    AUTO_FREE char *valid = text_repair(line);
    AUTO_FREE char *method = text_fill(valid, names, COUNT(names));
    char *path = cut_at(method, ' ');
    const char *body = cut_at(path, ' ');
    const char *query = cut_at(path, '?');

    AUTO_ERROR struct error err = {0};
    AUTO(call_free) struct call call = {&sample.portal, .store = sample.store};
    call.route =
        route_find(sample.portal.router, *method == 'G' ? GET : POST, path, &call.path_key, &err);
    if (!fuzz_outcome(call.route, &err))
        return;
    call.peer = peer_for(call.route->audience);
    call.address = xstrdup("192.0.2.1");
    call.query = parameters_in(query);
    call.raw_body = xstrdup(body);

    REQUIRE(store_begin_step(sample.store, &err));
    const bool done = route_run(&call, &err);
    /* HTTP 500 is for faults of the portal's own, and never the answer to a bad request. */
    if (err.code == ERROR_FAILED)
        fatal("%s %s: %s", method, path, err.cause);
    fuzz_outcome(done, &err);
    REQUIRE(store_end_step(sample.store, done || call.keep_changes, &err));
    remember(&known.id, call.reply, "id");
    remember(&known.token, call.reply, "token");
    remember(&known.token, call.reply, "code");
}

static void make_keys(void)
{
    AUTO_KEY EVP_PKEY *key = key_generate();
    AUTO_KEY EVP_PKEY *host_key = ssh_key_generate();
    AUTO_FREE char *csr = csr_create(key);
    AUTO_ISSUED struct issued issued = portal_certify_admin(&sample.portal, key, "adm_fuzz");
    known.csr = text_fill(csr, (const char *const[][2]){{"\n", "\\n"}}, 1);
    known.host_key = ssh_key_line(host_key);
    certificate = cert_from_pem(issued.pem);
}

static void set_up(void)
{
    AUTO_ERROR struct error err = {0};
    const char *folder = fuzz_folder();
    REQUIRE(sample_open(&sample, folder, 16, &err));
    make_keys();

    AUTO_FREE char *pem = file_read_in(folder, "admin/cert.pem", &err);
    AUTO_CERT X509 *admin = cert_from_pem(pem);
    known.admin = cert_subject_part(admin, NID_commonName);
    known.vm = sample_vm_id(sample.organisation.devices[MARIA_MBP].id);
}

void fuzz(struct piece input)
{
    if (!sample.store)
        set_up();
    AUTO_ERROR struct error err = {0};
    AUTO_STRLIST struct strlist lines = {0};
    AUTO_STRLIST struct strlist touched = {0};
    strlist_split(&lines, input.bytes, "\n");
    string_set(&known.id, "");
    string_set(&known.token, "");
    REQUIRE(store_begin(sample.store, &err));
    for (size_t i = 0; i < lines.count; i++)
        request(lines.items[i]);
    store_rollback(sample.store);
    store_take_notifications(sample.store, &touched);
}
