#include "portal/oidc/provider.h"

#include "base/clock.h"
#include "base/crypto/pki.h"
#include "base/file.h"
#include "base/net/http.h"
#include "base/net/url.h"
#include "base/tabular/input.h"
#include "base/text.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Also how long a key that the provider has withdrawn may still be believed. */
#define DOCUMENT_LIFE (10 * MINUTE)

enum {
    MOST_REFETCHES_A_MINUTE = 5
};

struct document {
    json_t *value;
    int64_t fetched;
};

struct provider_cache {
    pthread_mutex_t lock; /* over all that follows; never held during a call */
    struct document discovery, keys;
    int64_t minute_began;
    int refetches;
};

static bool read_files(struct provider *provider, const char *folder, struct error *err)
{
    const struct settings *settings = provider->settings;
    AUTO_FREE char *secret_path = path_from(folder, settings->oidc_client_secret_file);
    provider->client_secret = *settings->oidc_client_secret_file
                                  ? input_read_text(secret_path, err)
                                  : xstrdup(settings->oidc_client_secret);
    if (!provider->client_secret)
        return config_blame(err, settings->path, "oidc_client_secret_file");
    provider->client_secret[strcspn(provider->client_secret, "\r\n")] = '\0';
    if (!*settings->oidc_ca_file)
        return true;
    provider->authorities = file_read_from(folder, settings->oidc_ca_file, err);
    if (!provider->authorities)
        return config_blame(err, settings->path, "oidc_ca_file");
    AUTO_CERT X509 *first = cert_from_pem(provider->authorities);
    if (first)
        return true;
    error_set(err, ERROR_FAILED, "%s holds no certificate", settings->oidc_ca_file);
    error_set_next(err, "Set oidc_ca_file to the provider's authority, as PEM.");
    return config_blame(err, settings->path, "oidc_ca_file");
}

struct provider *provider_open(const struct settings *settings, const char *folder,
                               struct error *err)
{
    AUTO_FREE char *portal = url_of_portal(settings_browser_url(settings), err);
    if (!portal)
        return NULL;
    struct provider *provider = xcalloc(1, sizeof *provider);
    *provider = (struct provider){settings, xasprintf("%s" SIGN_IN_CALLBACK_PATH, portal),
                                  .cache = xcalloc(1, sizeof *provider->cache)};
    pthread_mutex_init(&provider->cache->lock, NULL);
    if (read_files(provider, folder, err))
        return provider;
    provider_free(provider);
    return NULL;
}

void provider_free(struct provider *provider)
{
    if (!provider)
        return;
    json_decref(provider->cache->discovery.value);
    json_decref(provider->cache->keys.value);
    pthread_mutex_destroy(&provider->cache->lock);
    free(provider->cache);
    free(provider->redirect_uri);
    string_wipe(&provider->client_secret);
    free(provider->authorities);
    free(provider);
}

struct answer {
    bool over;
    json_t *value;
    struct error *err;
};

static void on_reply(void *context, const struct http_reply *reply)
{
    struct answer *answer = context;
    answer->over = true;
    AUTO_JSON json_t *body = json_loads(reply->body, JSON_REJECT_DUPLICATES, NULL);
    if (!reply->status)
        error_set(answer->err, ERROR_UNREACHABLE, "%s", reply->error.cause);
    else if (reply->status != 200)
        error_set(answer->err, ERROR_UNREACHABLE, "it answered HTTP %d%s%.100s", reply->status,
                  *json_text(body, "error") ? ", " : "", json_text(body, "error"));
    else if (!json_is_object(body))
        error_set(answer->err, ERROR_UNREACHABLE, "its answer is not a JSON object");
    else
        answer->value = json_incref(body);
}

json_t *provider_call(const struct provider *provider, struct provider_request request,
                      int64_t deadline, struct error *err)
{
    struct answer answer = {.err = err};
    struct loop *loop = loop_new();
    struct http *http =
        http_new(loop, &(struct http_tls){provider->authorities, .third_party = true});
    const char *const headers[] = {"Accept: application/json", request.header, NULL};
    http_send(http,
              &(struct http_request){request.form ? HTTP_POST : HTTP_GET, request.url, request.form,
                                     headers, .timeout = GREATER(deadline - clock_steady(), 1),
                                     .done = on_reply, .context = &answer});
    while (!answer.over)
        loop_turn(loop);
    http_free(http);
    loop_free(loop);
    if (!answer.value)
        error_prefix(err, "the portal's call to %.200s failed", request.url);
    return answer.value;
}

/* Copies go in and out, so that no two threads share a value. */
static json_t *recall(struct provider_cache *cache, const struct document *document)
{
    pthread_mutex_lock(&cache->lock);
    json_t *copy =
        clock_steady() - document->fetched < DOCUMENT_LIFE ? json_deep_copy(document->value) : NULL;
    pthread_mutex_unlock(&cache->lock);
    return copy;
}

static json_t *remember(struct provider_cache *cache, struct document *document, json_t *value)
{
    pthread_mutex_lock(&cache->lock);
    json_decref(document->value);
    *document = (struct document){json_deep_copy(value), clock_steady()};
    pthread_mutex_unlock(&cache->lock);
    return json_incref(value);
}

static bool check_discovery(const char *issuer, const json_t *found, struct error *err)
{
    static const char *const endpoints[] = {"authorization_endpoint", "token_endpoint", "jwks_uri"};
    if (!text_equal(json_text(found, "issuer"), issuer))
        return fail(err, ERROR_FAILED,
                    "the provider calls itself \"%.200s\", but oidc_issuer is %s",
                    json_text(found, "issuer"), issuer);
    for (size_t i = 0; i < COUNT(endpoints); i++) {
        /* A provider elsewhere must not point the portal at plain ports of its own host. */
        const char *url = json_text(found, endpoints[i]);
        if (!url_is_protected(url) || (text_starts_with(url, "http:") && !url_is_loopback(issuer)))
            return fail(err, ERROR_FAILED, "the provider's %s is not an https address",
                        endpoints[i]);
    }
    return true;
}

json_t *provider_discover(const struct provider *provider, int64_t deadline, struct error *err)
{
    struct provider_cache *cache = provider->cache;
    json_t *known = recall(cache, &cache->discovery);
    if (known)
        return known;
    const char *issuer = provider->settings->oidc_issuer;
    AUTO_FREE char *url = xasprintf("%s%s.well-known/openid-configuration", issuer,
                                    issuer[strlen(issuer) - 1] == '/' ? "" : "/");
    AUTO_JSON json_t *found =
        provider_call(provider, (struct provider_request){.url = url}, deadline, err);
    if (!found || !check_discovery(issuer, found, err))
        return NULL;
    return remember(cache, &cache->discovery, found);
}

static bool may_refetch(struct provider_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    if (cache->refetches == 0 || clock_steady() - cache->minute_began >= MINUTE) {
        cache->minute_began = clock_steady();
        cache->refetches = 0;
    }
    const bool may = cache->refetches < MOST_REFETCHES_A_MINUTE;
    cache->refetches += may;
    pthread_mutex_unlock(&cache->lock);
    return may;
}

json_t *provider_keys(const struct provider *provider, bool anew, int64_t deadline,
                      struct error *err)
{
    struct provider_cache *cache = provider->cache;
    json_t *known = anew && may_refetch(cache) ? NULL : recall(cache, &cache->keys);
    if (known)
        return known;
    AUTO_JSON json_t *discovery = provider_discover(provider, deadline, err);
    const struct provider_request request = {.url = json_text(discovery, "jwks_uri")};
    AUTO_JSON json_t *found = discovery ? provider_call(provider, request, deadline, err) : NULL;
    return found ? remember(cache, &cache->keys, found) : NULL;
}
