/* `doctor` runs every check that can be run, and names the fix for each that fails. It changes
 * nothing. A check is a function and a row in `checks`. */
#include "api/client.h"
#include "api/model/role.h"
#include "base/buf.h"
#include "base/clock.h"
#include "base/crypto/pkcs11.h"
#include "base/crypto/pki.h"
#include "base/json.h"
#include "base/net/http.h"
#include "base/net/url.h"
#include "base/shell.h"
#include "base/text.h"
#include "tui/doctor/doctor.h"
#include "tui/settings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define WARN_WITHIN (14 * DAY)
#define PROBE_TIMEOUT (10 * SECOND)
#define GOOGLE_TIMEOUT (30 * SECOND)

/* One real call to the portal, without a certificate. It fails at the same stage as any other
 * would. */
struct probe {
    bool made;
    enum http_stage failed_at;
    bool by_proxy;
    struct error error;
    int64_t skew; /* by which this machine's clock is ahead */
    bool has_time;
};

/* What earlier checks leave for later ones. */
struct checkup {
    const struct arguments *arguments;
    struct setup setup;
    struct identity identity;
    struct probe probe;
    json_t *me; /* the reply to whoami */
};

enum verdict {
    VERDICT_OK,
    VERDICT_WARNING,
    VERDICT_FAILED,
    VERDICT_SKIPPED,
    VERDICT_UNKNOWN, /* it was tried, and gave no answer */
};

/* For VERDICT_OK it says what it found. Otherwise it sets the error, whose next step is the fix. */
typedef enum verdict check_fn(struct checkup *checkup, struct buf *found, struct error *err);

static enum verdict check_config(struct checkup *checkup, struct buf *found, struct error *err)
{
    struct setup *setup = &checkup->setup;
    if (!setup_resolve(setup, checkup->arguments, err) ||
        !setup_load_trust(setup, &checkup->identity, err))
        return VERDICT_FAILED;
    const char *origin = setup->origins[SETTING_PORTAL];
    buf_printf(found, "%s, from %s%s", checkup->identity.portal, origin ? "" : "context ",
               origin ? origin : setup->context.name);
    return VERDICT_OK;
}

static const char *key_of(const struct setup *setup)
{
    return setup->values[setup->values[SETTING_KEY] ? SETTING_KEY : SETTING_CERT];
}

/* A token or a pipe has no permissions to check. */
static enum verdict check_permissions(struct checkup *checkup, struct buf *found, struct error *err)
{
    const char *const secrets[] = {key_of(&checkup->setup),
                                   checkup->setup.values[SETTING_PASSPHRASE_FILE]};
    for (size_t i = 0; i < COUNT(secrets); i++) {
        struct stat status;
        if (!secrets[i] || stat(secrets[i], &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        if (status.st_mode & (S_IRWXG | S_IRWXO)) {
            AUTO_FREE char *quoted = shell_quote(secrets[i]);
            error_set(err, ERROR_IDENTITY_UNUSABLE, "%s is open to other users (mode %03o)",
                      secrets[i], (unsigned)status.st_mode & 0777);
            error_set_next(err,
                           "Run: chmod 600 %s\nIf someone may have read it, have an admin revoke "
                           "the certificate.",
                           quoted);
            return VERDICT_FAILED;
        }
        buf_join(found, "",
                 found->length ? " and its passphrase" : "only its owner can read the key");
    }
    return found->length ? VERDICT_OK : VERDICT_SKIPPED;
}

static enum verdict check_key(struct checkup *checkup, struct buf *found, struct error *err)
{
    if (!checkup->setup.values[SETTING_CERT]) {
        error_set(err, ERROR_NO_CERTIFICATE, "no certificate is named");
        error_set_next(err, "Get one with 'sandbox-admin login', or name yours with --cert.");
        return VERDICT_FAILED;
    }
    if (!setup_load_certificate(&checkup->setup, &checkup->identity, err))
        return VERDICT_FAILED;
    buf_printf(found, "belongs to the certificate%s",
               pkcs11_is_uri(key_of(&checkup->setup)) ? ", and is on a token" : "");
    return VERDICT_OK;
}

static enum verdict check_dates(struct checkup *checkup, struct buf *found, struct error *err)
{
    AUTO_CERT X509 *cert = cert_from_pem(checkup->identity.cert);
    const bool renewable = checkup->identity.cert_name != NULL;
    const int64_t now = clock_now();
    const int64_t end = cert_not_after(cert);
    if (now < cert_not_before(cert)) {
        error_set(err, ERROR_CERTIFICATE_EARLY, "the certificate is not valid before %s",
                  clock_local(cert_not_before(cert)).text);
        error_set_next(err, "Check this machine's date, which reads %s.", clock_local(now).text);
        return VERDICT_FAILED;
    }
    if (end - now > WARN_WITHIN) {
        buf_printf(found, "the certificate ends %s", clock_relative(end, now).text);
        return VERDICT_OK;
    }
    error_set(err, ERROR_CERTIFICATE_EXPIRED, "the certificate %s %s",
              end > now ? "ends" : "expired", clock_relative(end, now).text);
    error_set_next(err, !renewable  ? "Get a new one from its issuer, and have an admin map it."
                        : end > now ? "Run 'sandbox-admin admins renew'."
                                    : "Run 'sandbox-admin login', or with no identity provider "
                                      "'sandbox-admin admins request'.");
    return end > now ? VERDICT_WARNING : VERDICT_FAILED;
}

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

static enum verdict check_proxy(struct checkup *checkup, struct buf *found, struct error *err)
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

static enum verdict check_lookup(struct checkup *checkup, struct buf *found, struct error *err)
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

static enum verdict check_connection(struct checkup *checkup, struct buf *found, struct error *err)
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

static enum verdict check_tls(struct checkup *checkup, struct buf *found, struct error *err)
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
static enum verdict check_local_clock(struct checkup *checkup, struct buf *found, struct error *err)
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

static enum verdict check_role(struct checkup *checkup, struct buf *found, struct error *err)
{
    const json_t *me = checkup->me =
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

static enum verdict check_restore(struct checkup *checkup, struct buf *found, struct error *err)
{
    const json_t *waiting = json_object_get(checkup->me, "waiting");
    if (waiting) {
        error_set(err, ERROR_RESTORE_PENDING, "%s", json_text(waiting, "detail"));
        error_set_next(err, "%s", json_text(waiting, "fix"));
        return VERDICT_FAILED;
    }
    buf_add(found, "the portal is not waiting after one");
    return VERDICT_OK;
}

static void add_row(json_t *rows, const char *check, const char *status, const char *detail,
                    const char *fix)
{
    json_array_append_new(rows, json_pack("{sssssoso}", "check", check, "status", status, "detail",
                                          json_from_text(detail), "fix",
                                          json_from_text(fix && *fix ? fix : NULL)));
}

/* New rows of {check, status, detail, fix} for the portal's other conditions. */
static json_t *checks_of_portal(const struct checkup *checkup)
{
    AUTO_ERROR struct error err = {0};
    AUTO_JSON json_t *overview =
        api_call_once(&checkup->identity, (struct api_request){.path = "/v1/overview"}, &err);
    const json_t *conditions = json_object_get(overview, "conditions");
    json_t *rows = json_array();
    if (!overview && err.code != ERROR_NOT_SERVED)
        add_row(rows, "portal", "failed", err.cause, err.next);
    else if (!conditions)
        add_row(rows, "portal", "unknown", "this portal does not report on its own state", NULL);
    size_t i = 0;
    const json_t *condition = NULL;
    json_array_foreach (conditions, i, condition)
        if (!text_equal(json_text(condition, "name"), "restore")) /* check_restore has said it */
            add_row(rows, json_text(condition, "name"), json_text(condition, "status"),
                    json_text(condition, "detail"), json_text(condition, "fix"));
    return rows;
}

/* Asking without the role would leave a refusal in the audit log. */
static bool may_ask(const struct checkup *checkup)
{
    AUTO_ERROR struct error ignored = {0};
    struct roles roles;
    roles_from_json(json_object_get(checkup->me, "roles"), &roles, &ignored);
    return roles_permit(roles, PERMIT_PROVISION);
}

/* The same for Google Cloud, which the portal checks because only it has the account. NULL for a
 * role that may not ask. */
static json_t *checks_of_google(const struct checkup *checkup)
{
    AUTO_ERROR struct error err = {0};
    const struct api_request request = {"/v1/google/checks", .timeout = GOOGLE_TIMEOUT};
    AUTO_JSON json_t *reply =
        may_ask(checkup) ? api_call_once(&checkup->identity, request, &err) : NULL;
    if (reply)
        return json_incref(json_object_get(reply, "rows"));
    if (err.code == ERROR_NONE || err.code == ERROR_NOT_FOUND)
        return NULL;
    return json_pack("[{sssssoso}]", "check", "portal", "status", "failed", "detail",
                     json_from_text(err.cause), "fix", json_from_text(err.next));
}

#define NEEDS(...) ((check_fn *const[]){__VA_ARGS__, NULL})

/* The names are part of the JSON output. A check is skipped unless those that it needs passed. */
static const struct check {
    const char *name;
    check_fn *run;
    check_fn *const *needs;
} checks[] = {
    {"config", check_config, NULL},
    {"key", check_key, NEEDS(check_config)},
    {"permissions", check_permissions, NEEDS(check_key)},
    {"dates", check_dates, NEEDS(check_key)},
    {"proxy", check_proxy, NEEDS(check_config)},
    {"lookup", check_lookup, NEEDS(check_proxy)},
    {"connection", check_connection, NEEDS(check_lookup)},
    {"tls", check_tls, NEEDS(check_connection)},
    {"clock", check_local_clock, NEEDS(check_connection)},
    {"role", check_role, NEEDS(check_dates, check_tls)},
    {"restore", check_restore, NEEDS(check_role)},
};

static const struct {
    const char *name, *shown;
    enum tone tone;
} verdicts[] = {
    [VERDICT_OK] = {"ok", "ok", TONE_GOOD},
    [VERDICT_WARNING] = {"warning", "WARNING", TONE_WARN},
    [VERDICT_FAILED] = {"failed", "FAILED", TONE_BAD},
    [VERDICT_SKIPPED] = {"skipped", "skipped", TONE_QUIET},
    [VERDICT_UNKNOWN] = {"unknown", "UNKNOWN", TONE_WARN},
};

static bool have_passed(check_fn *const *needs, const enum verdict *results)
{
    for (check_fn *const *needed = needs; needed && *needed; needed++)
        for (size_t i = 0; i < COUNT(checks); i++)
            if (checks[i].run == *needed && results[i] >= VERDICT_FAILED)
                return false;
    return true;
}

static void describe(struct sheet *sheet, const char *name, enum verdict verdict,
                     const char *detail, const char *fix)
{
    sheet_fact(sheet, name, verdicts[verdict].tone, "%s%s%s", verdicts[verdict].shown,
               *detail ? ": " : "", detail);
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, fix ? fix : "", "\n");
    for (size_t i = 0; i < lines.count; i++)
        sheet_fact(sheet, "", TONE_PLAIN, "%s", lines.items[i]);
}

/* Adds checks that the portal has made, and releases them. Returns whether any failed. */
static bool add_reported(json_t *reported, const char *prefix, json_t *rows, struct sheet *sheet,
                         struct buf *failed)
{
    AUTO_JSON json_t *checked = reported;
    const size_t before = failed->length;
    size_t i = 0;
    json_t *row = NULL;
    json_array_foreach (checked, i, row) {
        AUTO_FREE char *name = xasprintf("%s%s", prefix, json_text(row, "check"));
        enum verdict verdict = VERDICT_OK;
        while (verdict < VERDICT_UNKNOWN &&
               !text_equal(verdicts[verdict].name, json_text(row, "status")))
            verdict++;
        describe(sheet, name, verdict, json_text(row, "detail"), json_text(row, "fix"));
        json_set_text(row, "check", name);
        json_array_append(rows, row);
        if (verdict == VERDICT_FAILED)
            buf_join(failed, ", ", name);
    }
    return failed->length > before;
}

static void checkup_free(struct checkup *checkup)
{
    setup_free(&checkup->setup);
    identity_free(&checkup->identity);
    error_clear(&checkup->probe.error);
    json_decref(checkup->me);
}

static void run_doctor(struct invocation *invocation)
{
    AUTO(checkup_free) struct checkup checkup = {.arguments = &invocation->arguments};
    AUTO_JSON json_t *rows = json_array();
    AUTO_SHEET struct sheet sheet = {0};
    AUTO_BUF struct buf failed = {0};
    enum error_code first = ERROR_NONE;
    enum verdict results[COUNT(checks)] = {0};
    for (size_t i = 0; i < COUNT(checks); i++) {
        const struct check *check = &checks[i];
        AUTO_BUF struct buf found = {0};
        AUTO_ERROR struct error fault = {0};
        results[i] = have_passed(check->needs, results) ? check->run(&checkup, &found, &fault)
                                                        : VERDICT_SKIPPED;
        const char *detail = fault.cause ? fault.cause : buf_text(&found);
        describe(&sheet, check->name, results[i], detail, fault.next);
        json_array_append_new(
            rows, json_pack("{sssssoso}", "check", check->name, "status", verdicts[results[i]].name,
                            "detail", json_from_text(detail), "fix", json_from_text(fault.next)));
        if (results[i] != VERDICT_FAILED)
            continue;
        buf_join(&failed, ", ", check->name);
        first = first == ERROR_NONE ? fault.code : first;
    }
    const bool may_ask_google = first == ERROR_NONE;
    if (have_passed(NEEDS(check_role), results) &&
        add_reported(checks_of_portal(&checkup), "", rows, &sheet, &failed) && first == ERROR_NONE)
        first = ERROR_FAILED;
    if (may_ask_google &&
        add_reported(checks_of_google(&checkup), "google.", rows, &sheet, &failed))
        first = ERROR_FAILED;
    invocation->reporter->result(invocation, &(struct outcome){.value = rows, .sheet = &sheet});

    AUTO_ERROR struct error err = {0};
    error_set(&err, first, "these checks failed: %s", buf_text(&failed));
    error_set_next(&err, "Start with the fix for the first.");
    invocation_finish(invocation, first == ERROR_NONE ? NULL : &err);
}

const struct command doctor_command = {"doctor", "", "check your set-up, and name the fix",
                                       run_doctor, .traits = COMMAND_LOCAL};
