#include "agent/portal/credentials.h"

#include "agent/kinds/kind.h"
#include "agent/process/subprocess.h"
#include "api/model/trust.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

#include <unistd.h>

#define LEAST_INTERVAL (SECOND / 4)
#define RETRY_INTERVAL MINUTE
#define FOLLOW_RETRY_INTERVAL (5 * SECOND)

bool credentials_exist(const char *agent_folder)
{
    AUTO_FREE char *path = path_join(agent_folder, AGENT_IDENTITY_FILE);
    return file_exists(path);
}

bool credentials_load(const struct agent_settings *settings, struct identity *identity,
                      struct error *err)
{
    AUTO_FREE char *authorities = path_join(settings->folder, AGENT_AUTHORITIES_FILE);
    AUTO_FREE char *own = path_join(settings->folder, AGENT_IDENTITY_FILE);
    if (identity_set_portal(identity, settings->portal, err) &&
        identity_read_authorities(identity, authorities, err) &&
        identity_read_certificate(identity, own, NULL, err))
        return true;
    return advise(err, "Put back the files in %s, or revoke this VM and join as a new one.",
                  settings->folder);
}

json_t *credentials_request(const struct agent_settings *settings, EVP_PKEY *key, struct error *err)
{
    AUTO_FREE char *line = file_read_in(settings->sshd_folder, HOST_PUBLIC_KEY_FILE, err);
    if (!line)
        return NULL;
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, line, " \n");
    if (words.count < 2) {
        error_set(err, ERROR_FAILED, "%s/" HOST_PUBLIC_KEY_FILE " holds no key",
                  settings->sshd_folder);
        return NULL;
    }
    AUTO_FREE char *host_key = xasprintf("%s %s", words.items[0], words.items[1]);
    AUTO_FREE char *csr = csr_create(key);
    json_t *request = json_object();
    json_set_text(request, "csr", csr);
    json_set_text(request, "host_key", host_key);
    return request;
}

bool credentials_save(const struct agent_settings *settings, const EVP_PKEY *key,
                      const json_t *reply, struct error *err)
{
    AUTO_CERT X509 *cert = cert_from_pem(json_text(reply, "certificate"));
    AUTO_FREE char *bundle = trust_read_bundle(reply, err);
    AUTO_FREE char *host = xasprintf("%s\n", json_text(reply, "host_certificate"));
    if (!cert || !bundle || EVP_PKEY_eq(X509_get0_pubkey(cert), key) != 1 ||
        !text_starts_with(host, "ssh-ed25519-cert-v01@openssh.com ")) {
        error_set(err, ERROR_FAILED, "the portal sent no certificates for this VM's keys");
        return advise(err, "Check that agent and portal are of the same release.");
    }
    AUTO_FREE char *cert_pem = cert_to_pem(cert);
    AUTO_WIPE char *key_pem = key_to_pem(key);
    AUTO_WIPE char *own = xasprintf("%s%s", key_pem, cert_pem);

    /* The identity is written last, because its dates decide when the next renewal is due. */
    return file_write_in(settings->sshd_folder, HOST_CERTIFICATE_FILE, host, FILE_PUBLIC, err) &&
           file_write_in(settings->folder, AGENT_AUTHORITIES_FILE, bundle, FILE_PUBLIC, err) &&
           file_write_in(settings->folder, AGENT_IDENTITY_FILE, own, FILE_PRIVATE, err);
}

static bool make_host_key(const struct agent_settings *settings, struct error *err)
{
    AUTO_FREE char *keygen = child_find("ssh-keygen");
    if (!keygen) {
        error_set(err, ERROR_FAILED, "ssh-keygen is not installed");
        return advise(err, "Install it; on Debian the package is openssh-client.");
    }
    AUTO_FREE char *path = path_join(settings->sshd_folder, HOST_KEY_FILE);
    unlink(path);
    AUTO_STRLIST struct strlist argv = {0};
    ADD_WORDS(&argv, keygen, "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path);
    return subprocess_run(&argv, err);
}

static json_t *ask_portal(const struct identity *identity, const json_t *body, struct error *err)
{
    struct loop *loop = loop_new();
    struct api *api = api_new(loop, identity);
    json_t *reply =
        api_wait(api, (struct api_request){"/v1/agent/join", body, .effect = API_CHANGES}, err);
    api_free(api);
    loop_free(loop);
    if (err->code == ERROR_OUTCOME_UNKNOWN)
        error_set_next(err,
                       "Run this again. If the token is refused, revoke the VM and add it anew.");
    return reply;
}

json_t *agent_join(struct agent_settings *settings, const struct identity *identity,
                   const char *token, struct error *err)
{
    if (credentials_exist(settings->folder)) {
        error_set(err, ERROR_FAILED, "%s has joined already", settings->folder);
        error_set_next(err, "Start it with 'sandbox-agent run', or join with another folder.");
        return NULL;
    }

    /* Every local step that can fail comes before the token is spent. */
    string_set(&settings->portal, identity->portal);
    if (!kind_of(settings)->choose_account(settings, err) || !make_host_key(settings, err) ||
        !agent_settings_save(settings, err))
        return NULL;
    AUTO_KEY EVP_PKEY *key = key_generate();
    AUTO_JSON json_t *body = credentials_request(settings, key, err);
    if (!body)
        return NULL;
    json_set_text(body, "token", token);
    json_set_text(body, "kind", settings->kind);
    json_set_text(body, "account", settings->account);
    json_t *reply = ask_portal(identity, body, err);
    if (reply && !*settings->listen)
        string_set(&settings->listen, json_text(reply, "address"));
    if (reply &&
        (!credentials_save(settings, key, reply, err) || !agent_settings_save(settings, err)))
        json_release(&reply);
    return reply;
}

static void wait_for(struct renewal *renewal, int64_t span)
{
    renewal->not_before = clock_steady() + LEAST_INTERVAL;
    timer_start(renewal->loop, &renewal->timer, GREATER(span, LEAST_INTERVAL));
}

static void retry_later(struct renewal *renewal, const struct error *err)
{
    log_error(err);
    renewal->follow_after = clock_steady() + FOLLOW_RETRY_INTERVAL;
    wait_for(renewal, RETRY_INTERVAL);
}

static void on_reply(void *context, json_t *reply, const struct error *refusal)
{
    struct renewal *renewal = context;
    renewal->call = NULL;
    AUTO_KEY EVP_PKEY *key = key_from_pem(renewal->identity.key);
    AUTO_ERROR struct error err = {0};
    if (refusal)
        error_copy(&err, refusal);
    if (refusal || !credentials_save(renewal->settings, key, reply, &err)) {
        error_prefix(&err, "cannot renew the certificates");
        if (err.code == ERROR_PORTAL_UNTRUSTED)
            error_set_next(
                &err,
                "If the portal has new authorities, put its ca.pem in %s and restart the agent.",
                renewal->settings->folder);
        retry_later(renewal, &err);
        return;
    }

    /* A new certificate that seems expired means a wrong clock, which renewing cannot fix. */
    const int64_t left = json_time(reply, "cert_expires") - clock_now();
    wait_for(renewal, left > -MINUTE ? left / 2 : HOUR);
    log_line("renewed the certificates");
    renewal->renewed(renewal->context);
}

/* Makes a new client from the credentials that are on disk now. */
static bool reconnect(struct renewal *renewal, struct error *err)
{
    api_free(renewal->api);
    renewal->api = NULL;
    if (credentials_load(renewal->settings, &renewal->identity, err))
        renewal->api = api_new(renewal->loop, &renewal->identity);
    return renewal->api != NULL;
}

static void renew(void *context)
{
    struct renewal *renewal = context;
    AUTO_ERROR struct error err = {0};
    /* This can only be a confirmation, which the portal will ask for again. */
    api_cancel(renewal->call);
    renewal->call = NULL;
    timer_stop(&renewal->timer);
    timer_stop(&renewal->follower);
    AUTO_KEY EVP_PKEY *key = reconnect(renewal, &err) ? key_from_pem(renewal->identity.key) : NULL;
    AUTO_JSON json_t *body = key ? credentials_request(renewal->settings, key, &err) : NULL;
    if (!body) {
        retry_later(renewal, &err);
        return;
    }
    renewal->call =
        api_send(renewal->api, &(struct api_request){"/v1/agent/renew", body, .done = on_reply,
                                                     .context = renewal});
}

static void on_confirmed(void *context, UNUSED json_t *reply, const struct error *refusal)
{
    struct renewal *renewal = context;
    renewal->call = NULL;
    if (refusal)
        log_error(refusal);
    else
        log_line("moved to the portal's new authorities");
}

static void confirm(void *context)
{
    struct renewal *renewal = context;
    AUTO_ERROR struct error err = {0};
    if (!reconnect(renewal, &err)) {
        log_error(&err);
        return;
    }
    AUTO_JSON json_t *body = trust_confirmation(renewal->identity.authorities);
    renewal->call =
        api_send(renewal->api, &(struct api_request){TRUST_CONFIRM_PATH, body, .done = on_confirmed,
                                                     .context = renewal});
}

void renewal_follow(struct renewal *renewal, enum trust_step step, int64_t delay)
{
    if (step == TRUST_SETTLED || renewal->call || timer_running(&renewal->follower))
        return;
    renewal->follower =
        (struct timer){.fire = step == TRUST_CONFIRM ? confirm : renew, .context = renewal};
    timer_start(renewal->loop, &renewal->follower,
                GREATER(delay, renewal->follow_after - clock_steady()));
}

bool renewal_start(struct renewal *renewal, struct error *err)
{
    if (!credentials_load(renewal->settings, &renewal->identity, err))
        return false;
    AUTO_CERT X509 *cert = cert_from_pem(renewal->identity.cert);
    const int64_t halfway = (cert_not_before(cert) + cert_not_after(cert)) / 2;
    renewal->timer = (struct timer){.fire = renew, .context = renewal};
    timer_start(renewal->loop, &renewal->timer, halfway - clock_now());
    return true;
}

void renewal_run_soon(struct renewal *renewal)
{
    if (!renewal->call)
        timer_start(renewal->loop, &renewal->timer, renewal->not_before - clock_steady());
}

void renewal_stop(struct renewal *renewal)
{
    timer_stop(&renewal->timer);
    timer_stop(&renewal->follower);
    api_cancel(renewal->call);
    api_free(renewal->api);
    identity_free(&renewal->identity);
}
