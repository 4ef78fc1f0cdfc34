/* The proxy's rules as pure functions. Nothing here resolves a name or opens a socket. */
#include "agent/egress/rules.h"
#include "base/config.h"
#include "base/file.h"
#include "portal/vms/policy.h"
#include "tests/support/test.h"

static void an_address_is_known_by_its_range_in_every_spelling(UNUSED void **state)
{
    static const char *const addresses[] = {
        [ADDRESS_PUBLIC] = "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 "
                           "169.253.255.255 172.15.255.255 172.32.0.0 192.169.0.0 223.255.255.255 "
                           "2001:db8::1 ::ffff:198.51.100.7 64:ff9b::198.51.100.7 2002:c633:6407::",
        [ADDRESS_PRIVATE] = "10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 172.16.0.0 "
                            "172.31.255.255 192.168.0.1 198.19.0.1 fc00::1 fd00:ec2::254 "
                            "::ffff:10.0.0.1 64:ff9b::a00:1 2002:c0a8:1::",
        [ADDRESS_LINK_LOCAL] = "169.254.0.0 169.254.169.254 fe80::1 febf::1 ::ffff:a9fe:a9fe",
        [ADDRESS_LOOPBACK] = "127.0.0.1 127.255.255.255 ::1 ::ffff:127.0.0.1 2002:7f00:1::",
        [ADDRESS_RESERVED] = ("0.0.0.0 0.1.2.3 224.0.0.1 255.255.255.255 192.0.0.192 :: ::7f00:1 "
                              "ff02::1 fec0::1 2001::1 fe80::1%lo 127.1 example.com"),
    };
    for (enum address_kind kind = 0; kind < COUNT(addresses); kind++) {
        AUTO_STRLIST struct strlist list = {0};
        strlist_split(&list, addresses[kind], " ");
        for (size_t i = 0; i < list.count; i++)
            if (address_kind(list.items[i]) != kind)
                fail_msg("%s is not %s", list.items[i], address_kind_name(kind));
    }
}

static void a_host_has_one_spelling_or_is_refused(UNUSED void **state)
{
    static const char *const good[][2] = {{"Example.COM.", "example.com"},
                                          {"example.com:443", "example.com"},
                                          {"*.a.test:8443", "*.a.test:8443"},
                                          {"10.0.0.5:5432", "10.0.0.5:5432"},
                                          {"FD00:0::1", "fd00::1"},
                                          {"[fd00::1]", "fd00::1"},
                                          {"[fd00::1]:22", "[fd00::1]:22"},
                                          {"[::ffff:10.0.0.5]:22", "10.0.0.5:22"},
                                          {"3m.test", "3m.test"}};
    static const char *const bad[] = {
        "",          "*",        "*.",          "a.*.test",     "*a.test",        "a..test",
        ".test",     "a.test:0", "a.test:",     "a.test:65536", "https://a.test", "a.test/x",
        "u@a.test",  "a b.test", "bücher.test", "127.1",        "2130706433",     "0x7f000001",
        "010.0.0.1", "*.0.0.1",  "fe80::1%lo",  "a.test.."};
    AUTO_ERROR struct error err = {0};
    struct endpoint host;
    for (size_t i = 0; i < COUNT(good); i++) {
        assert_done(egress_host_parse(good[i][0], &host, &err), &err);
        assert_made(egress_host_format(&host), good[i][1]);
    }
    for (size_t i = 0; i < COUNT(bad); i++)
        if (egress_host_parse(bad[i], &host, &err))
            fail_msg("\"%s\" was taken for a host", bad[i]);
}

static bool load_settings(struct settings *settings, const char *text, struct error *err)
{
    AUTO_FREE char *path = path_join(test_folder(), "portal.conf");
    return file_write(path, text, FILE_PRIVATE, err) && settings_load(settings, path, err);
}

/* Why the portal's policy for that level refuses the host at that address, or "ok". */
static char *judge(const char *level, bool blocked, const char *host, const char *address)
{
    AUTO_ERROR struct error err = {0};
    struct settings settings = {0};
    assert_done(
        load_settings(&settings, "package_mirrors = mirror.test\negress_hosts = all.test", &err),
        &err);
    AUTO_JSON json_t *own = json_pack("{sss[ssss]s[]}", "egress", level, "egress_hosts", "a.test",
                                      "*.b.test", "10.0.0.5", "localhost:8080", "folders");
    AUTO_JSON json_t *policy = policy_for_vm(&settings, own, blocked);
    settings_free(&settings);
    struct endpoint target;
    assert_done(egress_host_parse(host, &target, &err), &err);
    char *why = rules_refuse_address(json_object_get(policy, "egress"), &target, address);
    return why ? why : xstrdup("ok");
}

#define OUTSIDE "198.51.100.7"

static void the_model_level_is_vertex_in_the_eu_and_its_token_service(UNUSED void **state)
{
    static const char *const allowed[] = {"aiplatform.eu.rep.googleapis.com",
                                          "europe-west1-aiplatform.googleapis.com",
                                          "oauth2.googleapis.com", "sts.googleapis.com"};
    static const char *const refused[] = {"aiplatform.googleapis.com",
                                          "us-east5-aiplatform.googleapis.com",
                                          "europe-west2-aiplatform.googleapis.com",
                                          "storage.googleapis.com",
                                          "oauth2.googleapis.com:80",
                                          "oauth2.googleapis.com.a.test",
                                          "a.test",
                                          "mirror.test"};
    for (size_t i = 0; i < COUNT(allowed); i++) {
        assert_made(judge("model", false, allowed[i], OUTSIDE), "ok");
        assert_made(judge("none", false, allowed[i], OUTSIDE), "egress is none");
        assert_made(judge("open", true, allowed[i], OUTSIDE), "the budget is spent");
    }
    for (size_t i = 0; i < COUNT(refused); i++)
        assert_made(judge("model", false, refused[i], OUTSIDE), "egress is model");
    assert_made(judge("open", true, "us-east5-aiplatform.googleapis.com", OUTSIDE),
                "the budget is spent");
    assert_made(judge("open", true, "storage.googleapis.com", OUTSIDE), "ok");
    assert_made(judge("a later level", false, allowed[0], OUTSIDE), "egress is none");
}

static void an_inward_address_is_refused_unless_it_is_named_itself(UNUSED void **state)
{
    static const char *const cases[][4] = {
        {"named", "all.test", OUTSIDE, "ok"},
        {"named", "xb.test", OUTSIDE, "not among the named hosts"},
        {"named", "a.test", "10.0.0.5", "ok"},
        {"named", "10.0.0.5:22", "10.0.0.5", "not among the named hosts"},
        {"packages", "10.0.0.5", "10.0.0.5", "egress is packages"},
        {"named", "a.test", "10.0.0.6", "the private address 10.0.0.6 is not named"},
        {"named", "x.b.test", "127.0.0.1", "the loopback address 127.0.0.1 is not named"},
        {"named", "localhost:8080", "::1", "ok"},
        {"named", "localhost:8080", "10.0.0.6", "the private address 10.0.0.6 is not named"},
        {"open", "c.test", "169.254.169.254",
         "the link-local address 169.254.169.254 is not named"},
        {"open", "0.0.0.0", "0.0.0.0", "the reserved address 0.0.0.0 is not named"},
        {"open", "c.test:22", OUTSIDE, "the port is not named"},
        {"packages", "mirror.test", "10.0.0.6", "ok"},
        {"packages", "mirror.test", "fe80::1", "the link-local address fe80::1 is not named"},
        {"model", "sts.googleapis.com", "10.0.0.5", "the private address 10.0.0.5 is not named"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_made(judge(cases[i][0], false, cases[i][1], cases[i][2]), cases[i][3]);
    assert_made(rules_refuse_host(NULL, &(struct endpoint){"a.test", 443}), "egress is none");
}

static void the_portal_refuses_settings_that_no_sandbox_could_keep(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"allowed_locations = ,", "US region"},
        {"allowed_locations = europe", "US region"},
        {"claude_location = us-east5", "not an allowed one"},
        {"package_mirrors = https://mirror.test/", "is not a host"},
        {"sandbox_processes = 2", "at least 16"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_ERROR struct error err = {0};
        struct settings settings = {0};
        assert_false(load_settings(&settings, cases[i][0], &err));
        settings_free(&settings);
        AUTO_FREE char *said = error_sentence(&err);
        assert_contains(said, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_is_known_by_its_range_in_every_spelling),
        cmocka_unit_test(a_host_has_one_spelling_or_is_refused),
        cmocka_unit_test(the_model_level_is_vertex_in_the_eu_and_its_token_service),
        cmocka_unit_test(an_inward_address_is_refused_unless_it_is_named_itself),
        cmocka_unit_test(the_portal_refuses_settings_that_no_sandbox_could_keep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
