/* Every route against every role and kind of certificate. Who may pass is written out here, apart
 * from the portal's own tables, so a new route fails this test until someone has decided. */
#include "base/text.h"
#include "portal/dispatch/router.h"
#include "portal/features.h"
#include "tests/support/seed.h"

#include <string.h>

#define STAFF "admin security helpdesk manager auditor"
#define ANYONE STAFF " device vm nobody"
#define OPERATORS "admin security helpdesk auditor"
#define OVERSEERS "admin security auditor"

/* The first whose start matches counts. */
static const char *const expectations[][2] = {
    {"GET /v1/whoami", STAFF " device vm"},
    {"GET /v1/authority", ANYONE},
    {"GET /v1/health", ANYONE},
    {"POST /v1/authority/confirm", STAFF " device vm"},
    {"GET /v1/authorities", OVERSEERS},
    {"POST /v1/authorities", "admin"},
    {"POST /v1/recovery-key/prove", "admin security"},
    {"GET /v1/stragglers", OVERSEERS},
    {"GET /v1/sign-in", ANYONE},
    {"POST /v1/enrollments/{reference}/approve", "admin security"},
    {"POST /v1/enrollments", ANYONE},
    {"GET /v1/enrollments", OPERATORS},
    {"POST /v1/agent/join", ANYONE},
    {"POST /v1/agent/", "vm"},
    {"GET /v1/device/", "device"},
    {"POST /v1/device/", "device"},
    {"GET /v1/overview", STAFF},
    {"GET /v1/search", STAFF},
    {"GET /v1/devices/{id}/addresses", OVERSEERS},
    {"GET /v1/devices/{id}/gaps", OVERSEERS},
    {"GET /v1/devices", OPERATORS},
    {"POST /v1/devices/resolve", OPERATORS},
    {"POST /v1/devices/receipts", OPERATORS},
    {"POST /v1/devices/revoke", "admin security"},
    {"POST /v1/devices/{id}/revoke", "admin security"},
    {"POST /v1/devices/hold", "admin security helpdesk"},
    {"POST /v1/devices/{id}/hold", "admin security helpdesk"},
    {"POST /v1/devices/release", "admin security helpdesk"},
    {"POST /v1/devices/{id}/release", "admin security helpdesk"},
    {"GET /v1/vms", OPERATORS},
    {"POST /v1/vms/resolve", OPERATORS},
    {"POST /v1/vms/start", "admin security helpdesk"},
    {"POST /v1/vms/stop", "admin security"},
    {"POST /v1/vms/discard", "admin security"},
    {"POST /v1/vms/revoke", "admin security"},
    {"POST /v1/vms/{id}/egress", "admin security"},
    {"POST /v1/vms/{id}/allow", "admin security"},
    {"POST /v1/vms/{id}/", "admin"},
    {"GET /v1/hosts", OPERATORS},
    {"POST /v1/vms.", "admin"},
    {"GET /v1/sessions", OPERATORS},
    {"POST /v1/sessions/resolve", OPERATORS},
    {"POST /v1/sessions/end", "admin security"},
    {"GET /v1/users/{email}/diagnosis", OPERATORS},
    {"GET /v1/users/{email}/provisioning", OPERATORS},
    {"POST /v1/users/{email}/provision", "admin"},
    {"GET /v1/google/sources", OPERATORS},
    {"GET /v1/google/checks", "admin"},
    {"POST /v1/model-calls", "admin"},
    {"GET /v1/users", STAFF},
    {"POST /v1/users/{email}/invite", "admin security helpdesk"},
    {"POST /v1/users/{email}/set", "admin"},
    {"POST /v1/users/resolve", "admin security"},
    {"POST /v1/users/receipts", "admin security"},
    {"POST /v1/users/suspend", "admin security"},
    {"POST /v1/users/restore", "admin security"},
    {"POST /v1/users/offboard", "admin"},
    {"POST /v1/users.", "admin helpdesk"},
    {"GET /v1/admins", OVERSEERS},
    {"POST /v1/admins/renew", STAFF},
    {"POST /v1/admins/resolve", OVERSEERS},
    {"POST /v1/admins/revoke", "admin security"},
    {"POST /v1/admins.", "admin"},
    {"GET /v1/spend/imports", "admin auditor"},
    {"GET /v1/spend", "admin manager auditor"},
    {"POST /v1/spend/budgets", "admin manager"},
    {"POST /v1/spend/imports", "admin"},
    {"GET /v1/events", OVERSEERS},
    {"POST /v1/exports", STAFF},
    {"GET /v1/audit/", "admin auditor"},
    {"GET /v1/user-imports", "admin"},
    {"POST /v1/user-imports", "admin"},
};

static const char *expected_for(struct site *site, const struct route *route)
{
    const char *name = site_text(site, "%s %s.", method_name(route->method), route->path);
    for (size_t i = 0; i < COUNT(expectations); i++)
        if (text_starts_with(name, expectations[i][0]))
            return expectations[i][1];
    fail_msg("nobody has said who may call %s", name);
    return "";
}

/* No request has what its handler needs, so one that is authorized changes nothing. */
static bool is_authorized(struct caller *caller, const struct route *route)
{
    struct site *site = caller->site;
    const char *open = strchr(route->path, '{');
    const char *path = open ? site_text(site, "%.*sx@example.com%s", (int)(open - route->path),
                                        route->path, strchr(open, '}') + 1)
                            : route->path;
    if (route->mode == STREAMS)
        path = site_text(site, "%s?after=nowhere", path);
    const char *outcome = call_outcome(caller, path, route->method == POST ? json_object() : NULL);
    const bool is_page = strstr(outcome, "is not one that a portal gives") != NULL;
    return is_page || !(text_starts_with(outcome, "role_refused") ||
                        text_starts_with(outcome, "wrong_certificate_kind") ||
                        text_starts_with(outcome, "certificate_required"));
}

static void each_route_lets_in_exactly_those_that_it_should(void **state)
{
    struct site *site = *state;
    struct caller *device = seed_device(site, "maria@example.com", "maria-mbp", NULL);
    const struct {
        const char *name;
        struct caller *caller;
    } callers[] = {
        {"admin", site->admin},
        {"security", seed_staff(site, "s@example.com", "security", NULL)},
        {"helpdesk", seed_staff(site, "h@example.com", "helpdesk", NULL)},
        {"manager", seed_staff(site, "m@example.com", "manager", "research")},
        {"auditor", seed_staff(site, "a@example.com", "auditor", NULL)},
        {"device", device},
        {"vm", seed_vm(site, "maria@example.com")},
        {"nobody", site->stranger},
    };
    struct router *router = router_new(portal_features.routes);
    for (const struct route *route = router->routes; route->path; route++) {
        AUTO_BUF struct buf passed = {0};
        for (size_t i = 0; i < COUNT(callers); i++)
            if (is_authorized(callers[i].caller, route))
                buf_join(&passed, " ", callers[i].name);
        if (!text_equal(buf_text(&passed), expected_for(site, route)))
            fail_msg("%s %s lets in: %s", method_name(route->method), route->path,
                     buf_text(&passed));
    }
    router_free(router);
}

int main(void)
{
    const struct CMUnitTest tests[] = {SITE_TEST(each_route_lets_in_exactly_those_that_it_should)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
