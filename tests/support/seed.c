#include "tests/support/seed.h"

#include "base/crypto/pki.h"
#include "base/crypto/secret.h"
#include "base/crypto/sshkey.h"
#include "base/text.h"
#include "portal/ca/authority.h"

void seed_user(struct site *site, const char *email, const char *name, const char *team)
{
    call_post(site->admin, "/v1/users",
              json_pack("{ssss*ss*}", "email", email, "name", name, "team", team));
}

const char *seed_invite(struct site *site, const char *email)
{
    AUTO_FREE char *user = api_path("users", email, "");
    AUTO_FREE char *invite = api_path("users", email, "/invite");
    if (!text_equal(call_outcome(site->admin, user, NULL), "ok"))
        seed_user(site, email, NULL, NULL);
    return json_text(call_post(site->admin, invite, json_object()), "code");
}

/* Puts the new key's request in the body, and returns the key. */
static const char *add_new_key(struct site *site, json_t *body)
{
    AUTO_KEY EVP_PKEY *key = key_generate();
    AUTO_FREE char *csr = csr_create(key);
    AUTO_WIPE char *pem = key_to_pem(key);
    json_set_text(body, "csr", csr);
    return site_text(site, "%s", pem);
}

struct attempt attempt_prepare(struct site *site, const char *invite, const char *name)
{
    AUTO_WIPE char *secret = secret_token();
    json_t *request =
        site_keep(site, json_pack("{ssssssss}", "invite", invite, "model", "ThinkPad X1", "os",
                                  "Debian 12", "secret_hash", secret_hash(secret).text));
    json_set_text(request, "name", name);
    const char *key = add_new_key(site, request);
    return (struct attempt){key, site_text(site, "%s", secret), .request = request};
}

void attempt_start(struct site *site, struct attempt *attempt)
{
    const json_t *reply =
        call_post(site->stranger, "/v1/enrollments", json_incref(attempt->request));
    attempt->finish_path =
        site_text(site, "/v1/enrollments/%s/finish", json_text(reply, "reference"));
    attempt->code = json_text(reply, "code");
}

json_t *attempt_proof(const char *secret, const char *code)
{
    return json_pack("{ssss}", "secret", secret, "code", code);
}

static const char *enroll(struct site *site, struct attempt *attempt)
{
    attempt_start(site, attempt);
    json_t *proof = attempt_proof(attempt->secret, attempt->code);
    return json_text(call_post(site->stranger, attempt->finish_path, proof), "certificate");
}

struct caller *seed_device(struct site *site, const char *email, const char *name,
                           const char *serial)
{
    struct attempt attempt = attempt_prepare(site, seed_invite(site, email), name);
    json_set_text(attempt.request, "serial", serial);
    return site_caller(site, enroll(site, &attempt), attempt.key);
}

struct caller *seed_staff(struct site *site, const char *email, const char *role, const char *team)
{
    json_t *body = json_pack("{sss[s]s[s*]}", "email", email, "roles", role, "teams", team);
    const char *key = add_new_key(site, body);
    return site_caller(site, json_text(call_post(site->admin, "/v1/admins", body), "certificate"),
                       key);
}

struct caller *seed_vm(struct site *site, const char *owner)
{
    const json_t *vm =
        call_post(site->admin, "/v1/vms",
                  json_pack("{ssssss}", "name", "box", "user", owner, "address", "127.0.0.1:22"));
    const struct attempt keys = attempt_prepare(site, "", "box");
    AUTO_KEY EVP_PKEY *host_key = ssh_key_generate();
    AUTO_FREE char *line = ssh_key_line(host_key);
    const json_t *joined = call_post(site->stranger, "/v1/agent/join",
                                     json_pack("{ssssssssss}", "token", json_text(vm, "token"),
                                               "csr", json_text(keys.request, "csr"), "host_key",
                                               line, "kind", "vm", "account", "me"));
    return site_caller(site, json_text(joined, "certificate"), keys.key);
}

void seed_devices(struct site *site, const char *prefix, int count)
{
    const char *email = site_text(site, "%s@example.com", prefix);
    for (int i = 0; i < count; i++) {
        struct attempt attempt =
            attempt_prepare(site, seed_invite(site, email), site_text(site, "%s-%03d", prefix, i));
        enroll(site, &attempt);
    }
}

void seed_events(struct site *site, const char *prefix, int count)
{
    for (int i = 0; i < count; i++)
        seed_user(site, site_text(site, "%s-%03d@example.com", prefix, i), NULL, NULL);
}

struct caller *seed_redated(const struct caller *holder, int64_t from, int64_t until)
{
    struct site *site = holder->site;
    AUTO_ERROR struct error err = {0};
    AUTO(authority_free) struct authority authority = {0};
    assert_done(authority_load(&authority, site_path(site, "portal/authority"), &err), &err);
    AUTO_KEY EVP_PKEY *key = key_from_pem(holder->identity.key);
    AUTO_CERT X509 *old = cert_from_pem(holder->identity.cert);
    AUTO_FREE char *kind = cert_subject_part(old, NID_organizationalUnitName);
    AUTO_ISSUED struct issued cert = authority_issue(&authority, key, holder_kind_named(kind),
                                                     holder->id, (struct validity){from, until});
    return site_caller(site, cert.pem, holder->identity.key);
}
