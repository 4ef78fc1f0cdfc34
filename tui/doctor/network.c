/* The checks of the way to the portal. They read how a real call fared, so they see what every
 * command would. */
#include "api/client.h"
#include "base/clock.h"
#include "base/net/url.h"
#include "base/text.h"
#include "tui/doctor/checks.h"

#include <stdlib.h>
#include <string.h>

#define PROBE_TIMEOUT (10 * SECOND)

static void on_reply(void *context, const struct http_reply *reply)
{
    struct probe *probe = context;
    AUTO_JSON json_t *body = json_loads(reply->body, 0, NULL);
    const int64_t portal_time = json_time(body, "portal_time");
    *probe = (struct probe){true, reply->failed_at, reply->by_proxy,
                            .skew = clock_now() - portal_time, .has_time = portal_time != 0};
    error_copy(&probe->error, &reply->error);
    if (reply->status && !portal_time)
        api_read_problem(body, reply->status, &probe->error);
}

static struct probe probe_new(const char *portal, const char *authorities)
{
    struct probe probe = {0};
    struct loop *loop = loop_new();
    struct http *http = http_new(loop, &(struct http_tls){.authorities = authorities});
    AUTO_FREE char *url = xasprintf("%s/v1/authority", portal);
    http_send(http, &(struct http_request){HTTP_GET, url, .timeout = PROBE_TIMEOUT,
                                           .done = on_reply, .context = &probe});
    while (!probe.made)
        loop_turn(loop);
    http_free(http);
    loop_free(loop);
    return probe;
}

/* True, with the error set, if the call failed there. */
static bool fails_at(struct checkup *checkup, enum http_stage stage, struct error *err)
{
    if (!checkup->probe.made)
        checkup->probe = probe_new(checkup->identity.portal, checkup->identity.authorities);
    if (checkup->probe.failed_at == stage)
        error_copy(err, &checkup->probe.error);
    return checkup->probe.failed_at == stage;
}

/* In libcurl's order. Its value is never shown, since it may hold a password. */
static const char *proxy_variable(void)
{
    static const char *const names[] = {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"};
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *value = getenv(names[i]);
        if (value && *value)
            return names[i];
    }
    return NULL;
}

enum verdict check_proxy(struct checkup *checkup, struct buf *found, struct error *err)
{
    const char *variable = proxy_variable();
    AUTO_FREE char *host = url_host(checkup->identity.portal);
    if (fails_at(checkup, HTTP_STAGE_PROXY, err)) {
        error_prefix(err, "the proxy in %s does not lead to the portal",
                     variable ? variable : "use");
        error_set_next(err, "Correct its address and any password in it, or add %s to no_proxy.",
                       host);
        return VERDICT_FAILED;
    }
    if (!variable)
        buf_add(found, "none is set");
    else
        buf_printf(found, "%s is %s", variable,
                   checkup->probe.by_proxy ? "used" : "set, but not used for this portal");
    return VERDICT_OK;
}

enum verdict check_lookup(struct checkup *checkup, struct buf *found, struct error *err)
{
    AUTO_FREE char *host = url_host(checkup->identity.portal);
    if (fails_at(checkup, HTTP_STAGE_LOOKUP, err)) {
        error_set(err, ERROR_UNREACHABLE, "the name %s cannot be looked up", host);
        error_set_next(err,
                       "Check its spelling, and that you are on the network or VPN that knows it.");
        return VERDICT_FAILED;
    }
    buf_printf(found, "%s %s", host,
               checkup->probe.by_proxy ? "is looked up by the proxy" : "has an address");
    return VERDICT_OK;
}

enum verdict check_connection(struct checkup *checkup, struct buf *found, struct error *err)
{
    const unsigned port = url_port(checkup->identity.portal);
    if (fails_at(checkup, HTTP_STAGE_CONNECTION, err)) {
        error_prefix(err, "cannot connect to port %u", port);
        error_set_next(err,
                       "Check the port, your VPN and firewall, and that the portal is running.");
        return VERDICT_FAILED;
    }
    buf_printf(found, "port %u answers", port);
    return VERDICT_OK;
}

static const char *tls_fix(const struct error *err)
{
    /* libcurl passes on OpenSSL's reason only in words. */
    static const char *const fixes[][2] = {
        {"subject name",
         "Use a name that is in the portal's `hosts` setting, or have this one added."},
        {"expired",
         "If the clock is right, tell an admin: the portal's authority may have run out."},
        {"not yet valid", "Correct this machine's clock, or have the portal's checked."},
    };
    for (size_t i = 0; i < COUNT(fixes); i++)
        if (strstr(err->cause, fixes[i][0]))
            return fixes[i][1];
    if (err->code == ERROR_PORTAL_UNTRUSTED)
        return "Get this portal's ca.pem from an admin, and name it with --ca.\n"
               "If you have it, something in between ends TLS: have the portal exempted.";
    return "Check the port: what answers there does not speak TLS 1.3 as a portal does.";
}

enum verdict check_tls(struct checkup *checkup, struct buf *found, struct error *err)
{
    if (fails_at(checkup, HTTP_STAGE_TLS, err)) {
        error_set_next(err, "%s", tls_fix(err));
        return VERDICT_FAILED;
    }
    buf_add(found, "the portal's certificate is trusted");
    return VERDICT_OK;
}

/* A wrong clock may be why TLS failed. The time is then asked of a portal that is not verified,
 * which is told nothing, and whose answer only chooses these words. */
enum verdict check_local_clock(struct checkup *checkup, struct buf *found, struct error *err)
{
    struct probe probe = checkup->probe;
    if (probe.error.code == ERROR_PORTAL_UNTRUSTED) {
        probe = probe_new(checkup->identity.portal, NULL);
        error_clear(&probe.error);
    }
    if (!probe.has_time)
        return VERDICT_SKIPPED;
    if (llabs(probe.skew) < HARMLESS_SKEW) {
        buf_add(found, "within a minute of the portal's");
        return VERDICT_OK;
    }
    error_set(err, ERROR_FAILED, "this machine's clock is %s %s the portal's",
              clock_span_words(llabs(probe.skew)).text, probe.skew > 0 ? "ahead of" : "behind");
    error_set_next(err,
                   "Turn on automatic date and time. If it is right, have the portal's checked.");
    return VERDICT_FAILED;
}

enum verdict check_role(struct checkup *checkup, struct buf *found, struct error *err)
{
    AUTO_JSON json_t *me =
        api_call_once(&checkup->identity, (struct api_request){.path = "/v1/whoami"}, err);
    if (!me)
        return VERDICT_FAILED;
    AUTO_FREE char *roles = json_display(json_object_get(me, "roles"));
    if (!*roles) {
        error_set(err, ERROR_CERTIFICATE_KIND, "this is a %s certificate, which has no role",
                  json_text(me, "kind"));
        error_set_next(err,
                       "Name your staff certificate with --cert, or run 'sandbox-admin login'.");
        return VERDICT_FAILED;
    }
    buf_printf(found, "%s (%s)", json_text(me, "email"), roles);
    return VERDICT_OK;
}
