#include "portal/oidc/flow.h"

#include "api/model/email.h"
#include "base/clock.h"
#include "base/crypto/secret.h"
#include "base/net/url.h"
#include "base/text.h"
#include "portal/oidc/signature.h"

#include <openssl/sha.h>
#include <string.h>

/* How far the provider's clock may be from the portal's. */
#define LEEWAY MINUTE

static void add_field(struct buf *form, const char *name, const char *value)
{
    AUTO_WIPE char *escaped = url_escape(value);
    buf_printf(form, "%s%s=%s", form->length ? "&" : "", name, escaped);
}

char *flow_begin(const struct provider *provider, const struct flow *flow, int64_t deadline,
                 struct error *err)
{
    AUTO_JSON json_t *discovery = provider_discover(provider, deadline, err);
    if (!discovery)
        return NULL;
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)flow->verifier, strlen(flow->verifier), digest);
    AUTO_FREE char *challenge = base64url_encode(digest, sizeof digest);
    const char *const fields[][2] = {
        {"response_type", "code"},
        {"scope", "openid email profile"},
        {"client_id", provider->settings->oidc_client_id},
        {"redirect_uri", provider->redirect_uri},
        {"state", flow->state},
        {"nonce", flow->nonce},
        {"code_challenge", challenge},
        {"code_challenge_method", "S256"},
        {"max_age", "0"}, /* a session that a browser still holds is not enough */
    };
    AUTO_BUF struct buf query = {0};
    for (size_t i = 0; i < COUNT(fields); i++)
        add_field(&query, fields[i][0], fields[i][1]);
    const char *endpoint = json_text(discovery, "authorization_endpoint");
    return xasprintf("%s%c%s", endpoint, strchr(endpoint, '?') ? '&' : '?', buf_text(&query));
}

static bool list_has(const json_t *list, const char *text)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (text_equal(json_string_value(json_array_get(list, i)), text))
            return true;
    return false;
}

/* Returns the header that names the client, or adds the same to the form and returns NULL. */
static char *name_client(const struct provider *provider, const json_t *discovery, struct buf *form)
{
    const json_t *methods = json_object_get(discovery, "token_endpoint_auth_methods_supported");
    if (!*provider->client_secret || (methods && !list_has(methods, "client_secret_basic"))) {
        add_field(form, "client_id", provider->settings->oidc_client_id);
        if (*provider->client_secret)
            add_field(form, "client_secret", provider->client_secret);
        return NULL;
    }
    AUTO_FREE char *id = url_escape(provider->settings->oidc_client_id);
    AUTO_WIPE char *secret = url_escape(provider->client_secret);
    AUTO_WIPE char *pair = xasprintf("%s:%s", id, secret);
    AUTO_WIPE char *encoded = base64_encode(pair, strlen(pair));
    return xasprintf("Authorization: Basic %s", encoded);
}

static json_t *redeem(const struct provider *provider, const struct flow *flow, const char *code,
                      int64_t deadline, struct error *err)
{
    AUTO_JSON json_t *discovery = provider_discover(provider, deadline, err);
    if (!discovery)
        return NULL;
    struct buf fields = {0};
    add_field(&fields, "grant_type", "authorization_code");
    add_field(&fields, "code", code);
    add_field(&fields, "redirect_uri", provider->redirect_uri);
    add_field(&fields, "code_verifier", flow->verifier);
    AUTO_WIPE char *header = name_client(provider, discovery, &fields);
    AUTO_WIPE char *form = buf_take(&fields);
    const struct provider_request request = {json_text(discovery, "token_endpoint"), form, header};
    return provider_call(provider, request, deadline, err);
}

/* A token for several audiences must say that it was issued to this one. */
static bool is_for(const json_t *claims, const char *client)
{
    const json_t *audience = json_object_get(claims, "aud");
    const bool must_name = json_object_get(claims, "azp") || json_array_size(audience) > 1;
    return (text_equal(json_string_value(audience), client) || list_has(audience, client)) &&
           (!must_name || text_equal(json_text(claims, "azp"), client));
}

static bool check_parties(const struct settings *settings, const struct flow *flow,
                          const json_t *claims, struct error *err)
{
    if (!text_equal(json_text(claims, "iss"), settings->oidc_issuer))
        return fail(err, ERROR_ENROLLMENT, "the ID token is from another issuer, \"%.200s\"",
                    json_text(claims, "iss"));
    if (!is_for(claims, settings->oidc_client_id))
        return fail(err, ERROR_ENROLLMENT, "the ID token is for another audience");
    if (!*flow->nonce || !text_equal(json_text(claims, "nonce"), flow->nonce))
        return fail(err, ERROR_ENROLLMENT, "the ID token's nonce is not this attempt's");
    return *json_text(claims, "sub") || fail(err, ERROR_ENROLLMENT, "the ID token has no subject");
}

static bool check_dates(const struct flow *flow, const json_t *claims, struct error *err)
{
    const int64_t now = clock_now();
    const struct {
        const char *claim;
        int64_t earliest, latest;
        const char *fault;
        bool optional;
    } dates[] = {
        {"exp", now - LEEWAY, INT64_MAX, .fault = "the ID token has expired"},
        {"nbf", INT64_MIN, now + LEEWAY, "the ID token is not valid yet", .optional = true},
        {"iat", flow->started - LEEWAY, now + LEEWAY,
         .fault = "the ID token was not issued during this attempt"},
        {"auth_time", flow->started - LEEWAY, now + LEEWAY,
         .fault = "the person did not sign in afresh for this attempt"},
    };
    for (size_t i = 0; i < COUNT(dates); i++) {
        const json_t *value = json_object_get(claims, dates[i].claim);
        if (!value && dates[i].optional)
            continue;
        if (!json_is_number(value))
            return fail(err, ERROR_ENROLLMENT, "the ID token has no %s", dates[i].claim);

        /* As doubles, since a date may have a fraction, or a size that would overflow. */
        const double time = json_number_value(value) * SECOND;
        if (time < (double)dates[i].earliest || time > (double)dates[i].latest)
            return fail(err, ERROR_ENROLLMENT,
                        "%s, or the provider's clock and the portal's differ", dates[i].fault);
    }
    return true;
}

/* Many providers let people type any `email`. Another claim is vouched for by whoever chose it. */
static char *email_of(const char *claim, const json_t *claims, struct error *err)
{
    char *email = email_normalise(json_text(claims, claim), err);
    if (!email) {
        error_set(err, ERROR_ENROLLMENT, "the ID token's \"%s\" claim holds no email address",
                  claim);
    } else if (text_equal(claim, "email") && !json_flag(claims, "email_verified")) {
        error_set(err, ERROR_ENROLLMENT, "the provider has not verified the address %s", email);
        string_release(&email);
    }
    return email;
}

json_t *flow_complete(const struct provider *provider, const struct flow *flow, const char *code,
                      int64_t deadline, struct error *err)
{
    AUTO_JSON json_t *tokens = redeem(provider, flow, code, deadline, err);
    AUTO_JSON json_t *claims =
        tokens ? signature_verify(provider, json_text(tokens, "id_token"), deadline, err) : NULL;
    if (!claims || !check_parties(provider->settings, flow, claims, err) ||
        !check_dates(flow, claims, err))
        return NULL;
    AUTO_FREE char *email = email_of(provider->settings->oidc_email_claim, claims, err);
    return email ? json_pack("{ssss}", "email", email, "name", json_text(claims, "name")) : NULL;
}
