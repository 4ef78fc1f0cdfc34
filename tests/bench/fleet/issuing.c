/* Certificates a second over four connections, beside Vault; and Vault's time to revoke one.
 */
#include "base/crypto/pki.h"
#include "tests/bench/fleet/results.h"
#include "tests/bench/fleet/stage.h"
#include "tests/bench/fleet/vault.h"

enum {
    CONNECTIONS = 4,
    CERTIFICATES = 4000,
    REVOCATIONS = 200,
};

struct race {
    const char *csr;
    int sent, answered;
    const struct vault *vault;
    json_t *serials;
};

struct runner {
    struct race *race;
    const struct caller *laptop;
};

static void renew(struct runner *runner);

static void on_renewed(void *context, UNUSED json_t *reply, const struct error *err)
{
    struct runner *runner = context;
    assert_null(err);
    runner->race->answered++;
    renew(runner);
}

static void renew(struct runner *runner)
{
    AUTO_JSON json_t *body = json_pack("{ss}", "csr", runner->race->csr);
    if (runner->race->sent++ < CERTIFICATES)
        api_send(runner->laptop->api, &(struct api_request){"/v1/device/renew", body,
                                                            .done = on_renewed, .context = runner});
}

static void sign(struct runner *runner);

static void on_signed(void *context, const struct http_reply *reply)
{
    struct runner *runner = context;
    AUTO_JSON json_t *body = json_loads(reply->body, 0, NULL);
    assert_int_equal(reply->status, 200);
    json_array_append(runner->race->serials,
                      json_object_get(json_object_get(body, "data"), "serial_number"));
    runner->race->answered++;
    sign(runner);
}

static void sign(struct runner *runner)
{
    const struct race *race = runner->race;
    if (runner->race->sent++ < CERTIFICATES)
        vault_send(race->vault, "pki/sign/laptop",
                   json_pack("{ssss}", "csr", race->csr, "common_name", "laptop"), on_signed,
                   runner);
}

static double per_second(struct site *site, struct runner *runners,
                         void (*ask)(struct runner *runner))
{
    struct race *race = runners->race;
    race->sent = race->answered = 0;
    const double began = timing_now();
    for (size_t i = 0; i < CONNECTIONS; i++)
        ask(&runners[i]);
    while (race->answered < CERTIFICATES)
        loop_turn(site->loop);
    return CERTIFICATES * (double)SECOND / (timing_now() - began);
}

void measure_issuing(struct stage *stage)
{
    struct site *site = stage->site;
    AUTO_KEY EVP_PKEY *key = key_generate();
    AUTO_FREE char *csr = csr_create(key);
    struct vault vault = {0};
    struct race race = {csr, .vault = &vault, .serials = site_keep(site, json_array())};
    struct runner runners[CONNECTIONS];
    for (size_t i = 0; i < CONNECTIONS; i++)
        runners[i] = (struct runner){&race, seed_device(site, "renewer@example.com",
                                                        site_text(site, "renewer-%zu", i), NULL)};
    const double ours = per_second(site, runners, renew);
    if (!vault_start(&vault, site)) {
        result_add("certificates", ours, "/s", NO_TARGET, 0);
        return;
    }
    result_compare("certificates", ours, "Vault", per_second(site, runners, sign), "/s", AT_LEAST,
                   1);

    const double began = timing_now();
    for (size_t i = 0; i < REVOCATIONS; i++)
        assert_non_null(
            vault_call(&vault, "pki/revoke",
                       json_pack("{sO}", "serial_number", json_array_get(race.serials, i))));
    result_add("Vault revoking, each of the first 200", (timing_now() - began) / REVOCATIONS, " ms",
               NO_TARGET, 0);
    vault_stop(&vault);
}
