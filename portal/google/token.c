#include "portal/google/token.h"

#include "base/clock.h"
#include "base/crypto/secret.h"
#include "base/text.h"

#include <string.h>

#define SCOPE "https://www.googleapis.com/auth/cloud-platform"
/* Google wants this, whichever of its addresses the assertion is sent to. */
#define AUDIENCE "https://oauth2.googleapis.com/token"
#define GRANT_TYPE "urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Ajwt-bearer"
#define RENEWAL_MARGIN (3 * MINUTE)

static char *encode_part(json_t *part)
{
    AUTO_FREE char *text = json_encode(part);
    json_decref(part);
    return base64url_encode(text, strlen(text));
}

static int ask_with_key(struct client *client, json_t **reply, struct error *err)
{
    const struct google *google = client->google;
    const json_int_t now = clock_now() / SECOND;
    AUTO_FREE char *header =
        encode_part(json_pack("{ssssss}", "alg", "RS256", "typ", "JWT", "kid", google->key_id));
    AUTO_FREE char *claims =
        encode_part(json_pack("{sssssssIsI}", "iss", google->account, "scope", SCOPE, "aud",
                              AUDIENCE, "iat", now, "exp", now + HOUR / SECOND));
    AUTO_FREE char *text = xasprintf("%s.%s", header, claims);
    AUTO_WIPE char *signature = signature_make_base64url(google->key, text);
    AUTO_WIPE char *form = xasprintf("grant_type=%s&assertion=%s.%s", GRANT_TYPE, text, signature);
    AUTO_FREE char *url = xasprintf("%s/token", client->settings->urls[API_TOKEN]);
    return client_exchange(client, (struct http_request){HTTP_POST, url, .body = form}, reply, err);
}

static int ask_as_attached(struct client *client, json_t **reply, struct error *err)
{
    AUTO_FREE char *url = xasprintf("%s/computeMetadata/v1/instance/service-accounts/default/token",
                                    client->settings->urls[API_METADATA]);
    const char *const headers[] = {"Metadata-Flavor: Google", NULL};
    return client_exchange(client,
                           (struct http_request){HTTP_GET, url, .headers = headers, .direct = true},
                           reply, err);
}

/* It goes into a header. */
static bool is_token(const char *text)
{
    for (const char *c = text; *c; c++)
        if (*c <= ' ' || *c > '~')
            return false;
    return *text;
}

static json_t *sign_in(struct client *client, struct error *err)
{
    const bool attached = client->settings->attached_account;
    AUTO_JSON json_t *reply = NULL;
    const int status = (attached ? ask_as_attached : ask_with_key)(client, &reply, err);
    if (status == 200 && is_token(json_text(reply, "access_token")))
        return json_incref(reply);
    if (!status)
        return NULL;
    const char *why = json_text(reply, "error_description");
    const size_t length = LESSER(strlen(why), 200);
    error_set(err, status == 429 || status >= 500 ? ERROR_UNREACHABLE : ERROR_IDENTITY_UNUSABLE,
              "signing in to Google got %d and no token%s%.*s", status, *why ? ": " : "",
              (int)(length - (length && why[length - 1] == '.')), why);
    if (err->code == ERROR_IDENTITY_UNUSABLE)
        error_set_next(err, attached ? "Attach a service account to the portal's VM."
                                     : "Check that the key in google_key_file is still enabled, "
                                       "and that the portal's clock is right.");
    return NULL;
}

char *token_get(struct client *client, struct error *err)
{
    struct google *google = client->google;
    const int64_t now = clock_steady();
    pthread_mutex_lock(&google->lock);
    char *token = google->token && now < google->token_renewal ? xstrdup(google->token) : NULL;
    pthread_mutex_unlock(&google->lock);
    AUTO_JSON json_t *reply = token ? NULL : sign_in(client, err);
    if (!reply)
        return token;

    const int64_t life =
        LESSER(GREATER(json_number(reply, "expires_in"), 0), DAY / SECOND) * SECOND;
    pthread_mutex_lock(&google->lock);
    string_wipe(&google->token);
    google->token = xstrdup(json_text(reply, "access_token"));
    google->token_renewal = now + GREATER(life - RENEWAL_MARGIN, life / 2);
    pthread_mutex_unlock(&google->lock);
    return xstrdup(json_text(reply, "access_token"));
}

void token_forget(struct google *google, const char *token)
{
    pthread_mutex_lock(&google->lock);
    if (google->token && text_equal(google->token, token))
        string_wipe(&google->token);
    pthread_mutex_unlock(&google->lock);
}
