/* What earlier builds left behind, in tests/formats/N, opens in this one. What a later build leaves
 * is refused and not touched. */
#include "base/clock.h"
#include "base/crypto/pki.h"
#include "base/file.h"
#include "base/text.h"
#include "portal/ca/authority.h"
#include "portal/db/schema.h"
#include "tests/support/host.h"
#include "tests/support/seed.h"
#include "tests/support/vm.h"

#include <glob.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

#define FORMATS "tests/formats/"
#define RELEASED_BACKUP "tests/formats/backups/0.1.0.gz"
#define USUAL_PORTAL "https://127.0.0.1:8443"

struct fixture {
    struct site *site;
    const char *folder;
};

static const char *path_in(const struct fixture *fixture, const char *name)
{
    return site_text(fixture->site, "%s/%s", fixture->folder, name);
}

static json_t *rows_in(const struct fixture *fixture, const char *list)
{
    const char *path = site_text(fixture->site, "%s/%s.json", fixture->folder, list);
    return site_keep(fixture->site, json_load_file(path, 0, NULL));
}

/* Copies one of its files, if that build had it, with this site's address and folder. */
static bool install(const struct fixture *fixture, const char *name, const char *to)
{
    struct site *site = fixture->site;
    if (!file_exists(path_in(fixture, name)))
        return false;
    const char *const pairs[][2] = {{USUAL_PORTAL, site->url}, {"@FOLDER@", site->folder}};
    AUTO_FREE char *text = text_fill(staff_read(site, path_in(fixture, name)), pairs, COUNT(pairs));
    TOOL(site, "install", "-D", "-m", "600", staff_write(site, "installing", text), to);
    return true;
}

/* With `keep_log`, the changes stay in the write-ahead log, as after a crash. */
static void run_sql(struct site *site, const char *sql, bool keep_log)
{
    sqlite3 *db = NULL;
    sqlite3_open(site_path(site, "portal/portal.db"), &db);
    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keep_log, NULL);
    if (sqlite3_exec(db, sql, NULL, NULL, NULL) != SQLITE_OK)
        fail_msg("%s", sqlite3_errmsg(db));
    sqlite3_close(db);
}

/* The fixtures hold no keys, so the site's own authority certifies their holders anew. */
static struct caller *holder_of(const struct fixture *fixture, const char *list, const char *name,
                                enum holder_kind kind)
{
    struct site *site = fixture->site;
    size_t i = 0;
    const json_t *row = NULL;
    json_array_foreach (rows_in(fixture, list), i, row)
        if (text_equal(json_text(row, kind == HOLDER_ADMIN ? "email" : "name"), name))
            break;
    AUTO_ERROR struct error err = {0};
    AUTO(authority_free) struct authority authority = {0};
    assert_done(authority_load(&authority, site_path(site, "portal/authority"), &err), &err);
    AUTO_KEY EVP_PKEY *key = key_from_pem(site->admin->identity.key);
    AUTO_ISSUED struct issued cert = authority_issue(&authority, key, kind, json_text(row, "id"),
                                                     validity_from(clock_now(), 90 * DAY));
    return site_caller(site, cert.pem, site->admin->identity.key);
}

static void serve(const struct fixture *fixture)
{
    struct site *site = fixture->site;
    site_stop(site);
    TOOL(site, "sh", "-c", "rm \"$0\"/portal.db*", site->portal_folder);
    run_sql(site, staff_read(site, path_in(fixture, "store.sql")), false);
    run_sql(site, "PRAGMA journal_mode = WAL", false);
    install(fixture, "portal.conf", site_path(site, "portal/portal.conf"));

    /* A backup before the upgrade must leave the store to the older portal. */
    const char *before = host_checksums(site, site->portal_folder);
    const char *said = HOST(site, EXIT_DONE, "backup", "--file", site_path(site, "b"));
    if (strtol(fixture->folder + strlen(FORMATS), NULL, 10) < schema_format()) {
        assert_contains(said, "older format");
        assert_contains(HOST(site, EXIT_FAILED, "replace-authorities", "--lock-out-all"),
                        "older format");
        assert_contains(HOST(site, EXIT_FAILED, "recover-admin", "--admin", "x@example.com",
                             "--csr", site->ca_path),
                        "older format");
        assert_string_equal(host_checksums(site, site->portal_folder), before);
    }
    TOOL(site, "sandbox-portal", "restore", "--dir", site_path(site, "restored"), "--file",
         site_path(site, "b"), "--recovery-key", host_recovery_key(site));

    site_start(site);
    site->admin = holder_of(fixture, "admins", SITE_ADMIN, HOLDER_ADMIN);
}

/* Every field is still there, and those that time does not change have their values. */
static void expect_rows(const struct fixture *fixture, const char *list)
{
    const json_t *now = ADMIN_JSON(fixture->site->admin, list, "list");
    const json_t *then = rows_in(fixture, list);
    assert_int_not_equal(json_array_size(then), 0);
    assert_int_equal(json_array_size(now), json_array_size(then));
    for (size_t i = 0; i < json_array_size(then); i++) {
        const char *field = NULL;
        json_t *was = NULL;
        json_object_foreach (json_array_get(then, i), field, was) {
            const json_t *is = json_object_get(json_array_get(now, i), field);
            const bool lasts = strstr(" id name email user team project serial roles reason added "
                                      "enrolled blocked_by address egress egress_hosts ",
                                      site_text(fixture->site, " %s ", field));
            if (!is || (lasts && !json_equal(was, is)))
                fail_msg("%s: the %s of row %zu differs", path_in(fixture, list), field, i);
        }
    }
}

static void expect_store(const struct fixture *fixture)
{
    struct site *site = fixture->site;
    for (const char *const *list = WORDS("users", "devices", "admins", "vms"); *list; list++)
        expect_rows(fixture, *list);
    assert_refused(holder_of(fixture, "devices", "lost", HOLDER_DEVICE), "/v1/whoami", NULL,
                   "revoked", "");
    assert_refused(holder_of(fixture, "devices", "held", HOLDER_DEVICE), "/v1/whoami", NULL, "held",
                   "");
    assert_refused(holder_of(fixture, "admins", "oncall@example.com", HOLDER_ADMIN), "/v1/whoami",
                   NULL, "revoked", "");
    assert_int_equal(call_count(site->admin, "users", "παπαδοπουλου"), 1);
    if (rows_in(fixture, "spend"))
        assert_contains(
            ADMIN(site->admin, "spend", "report", "--month", "2026-08", "--by", "project"),
            json_text(json_array_get(rows_in(fixture, "spend"), 0), "billed"));
}

static void expect_staff_files(const struct fixture *fixture)
{
    struct site *site = fixture->site;
    const char *memory = site_path(site, "checkpoint.json");
    const char *both = site_text(site, "%s%s", staff_read(site, site->ca_path),
                                 staff_read(site, path_in(fixture, "ca.pem")));
    const bool remembers = install(fixture, "staff/checkpoint.json", memory);
    assert_contains(ADMIN(site->admin, "audit", "verify", "--thorough", "--checkpoint", memory,
                          "--ca", staff_write(site, "both.pem", both)),
                    remembers ? "up to event" : "never");

    if (!install(fixture, "staff/config", site_path(site, "config/sandbox-admin/config")))
        return;
    install(fixture, "staff/context.conf",
            site_path(site, "config/sandbox-admin/contexts/prod/context.conf"));
    staff_write(site, "portal/admin/cert.pem", site->admin->identity.cert);
    assert_contains(SAYS_IN(site, WORDS(site_text(site, "XDG_CONFIG_HOME=%s/config", site->folder)),
                            EXIT_DONE, "whoami"),
                    SITE_ADMIN);
}

static void expect_laptop_files(const struct fixture *fixture)
{
    struct site *site = fixture->site;
    const struct identity *laptop =
        &holder_of(fixture, "devices", "laptop", HOLDER_DEVICE)->identity;
    assert_true(install(fixture, "laptop/connect.conf", site_path(site, "laptop/connect.conf")));
    staff_write(site, "laptop/ca.pem", laptop->authorities);
    staff_write(site, "laptop/device.pem", site_text(site, "%s%s", laptop->key, laptop->cert));
    assert_contains(TOOL(site, "sandbox-connect", "--dir", site_path(site, "laptop"), "vms"),
                    "box");
}

/* A new VM lends its keys. An agent that had not read the spool would make its cut again. */
static void expect_agent_files(const struct fixture *fixture)
{
    struct vm *vm = vm_run_on(fixture->site, "upgraded", VM_OWNER);
    vm_stop(vm);
    assert_true(install(fixture, "agent/agent.conf", vm_path(vm, "agent.conf")));
    assert_true(install(fixture, "agent/spool.json", vm_path(vm, "spool.json")));
    install(fixture, "agent/life.json", vm_path(vm, "life.json"));
    vm_configure(vm, "firewall", "off");
    vm_start(vm);
    assert_lacks(vm->agent.err,
                 site_text(fixture->site, "cut %s",
                           holder_of(fixture, "devices", "lost", HOLDER_DEVICE)->id));
    vm_free(vm);
}

static void every_fixture_opens(UNUSED void **state)
{
    glob_t found;
    assert_int_equal(glob(FORMATS "[0-9]*", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        print_message("%s\n", found.gl_pathv[i]);
        const struct fixture fixture = {site_new(""), found.gl_pathv[i]};
        serve(&fixture);
        expect_store(&fixture);
        expect_staff_files(&fixture);
        expect_laptop_files(&fixture);
        expect_agent_files(&fixture);
        site_free(fixture.site);
    }
    globfree(&found);
}

/* Version 0.1.0 made this one, with no encryption. Its private keys were left out, like those of
 * every fixture, so it gets this site's. */
static void a_backup_from_before_encryption_restores_with_no_key(void **state)
{
    struct site *site = *state;
    const char *backup = site_path(site, "b");
    TOOL(site, "sh", "-c", "gzip -dc \"$0\" >\"$1\"", RELEASED_BACKUP, backup);
    site_stop(site);
    TOOL(site, "mv", site->portal_folder, site_path(site, "aside"));
    assert_contains(HOST(site, EXIT_DONE, "restore", "--file", backup), "up to event 2.");
    assert_contains(staff_read(site, site_path(site, "portal/portal.conf")), "name = released");
    assert_contains(staff_read(site, site_path(site, "portal/authority/x509.pem")), "CERTIFICATE");

    TOOL(site, "cp", "-R", site_path(site, "aside/authority"), site_path(site, "aside/admin"),
         site->portal_folder);
    HOST(site, EXIT_DONE, "accept-risk", "--reason", "a rehearsal");
    site_start(site);
    AUTO_KEY EVP_PKEY *key = key_from_pem(site->admin->identity.key);
    AUTO_FREE char *csr = csr_create(key);
    const char *cert = TOOL(site, "sandbox-portal", "recover-admin", "--dir", site->portal_folder,
                            "--admin", "new@example.com", "--csr", staff_write(site, "csr", csr));
    struct caller *admin = site_caller(site, cert, site->admin->identity.key);
    assert_int_equal(call_count(admin, "admins", "released@example.com"), 1);
    assert_int_equal(call_count(admin, "events", "type:=portal.restored"), 1);
}

static void the_newest_format_has_a_fixture(UNUSED void **state)
{
    AUTO_FREE char *path = xasprintf(FORMATS "%" PRId64 "/store.sql", schema_format());
    if (!file_exists(path))
        fail_msg("%s is missing: run 'make && scripts/write-fixture.sh build/bin'", path);
}

static void expect_every_command_to_refuse(struct site *site, const char *csr, const char *export)
{
    const char *file = site_path(site, "new");
    const char *before = host_checksums(site, site->folder);
    const char *const refusals[] = {
        HOST(site, EXIT_FAILED, "serve", "--listen", "127.0.0.1:0"),
        HOST(site, EXIT_FAILED, "recover-admin", "--admin", "x@example.com", "--csr", csr),
        HOST(site, EXIT_FAILED, "backup", "--file", file),
        HOST(site, EXIT_FAILED, "replay", export),
        HOST(site, EXIT_FAILED, "accept-risk", "--reason", "none"),
        HOST(site, EXIT_FAILED, "archive", "--before", "0s", "--file", file),
    };
    for (size_t i = 0; i < COUNT(refusals); i++)
        assert_contains(refusals[i], "the store has format 999");
    HOST(site, EXIT_FAILED, "init", "--admin", "x@example.com");
    HOST(site, EXIT_FAILED, "restore", "--file", site_path(site, "b"));
    assert_string_equal(host_checksums(site, site->folder), before);
}

static void a_newer_store_is_refused_untouched_with_its_log_or_without(void **state)
{
    struct site *site = *state;
    const char *csr = site_path(site, "csr");
    const char *export = host_export(site, "e.jsonl", NULL);
    SAYS(site, EXIT_DONE, "admins", "request", "--key", site_path(site, "k"), "--csr", csr);
    host_backup(site, "b");
    site_stop(site);
    staff_write(site, "portal/portal.conf", "a_setting_of_the_future = on\n");

    run_sql(site, "PRAGMA user_version = 999", true);
    assert_contains(host_checksums(site, site->folder), "portal.db-wal");
    expect_every_command_to_refuse(site, csr, export);
    run_sql(site, "PRAGMA user_version", false);
    assert_lacks(host_checksums(site, site->folder), "portal.db-wal");
    expect_every_command_to_refuse(site, csr, export);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_fixture_opens),
        SITE_TEST(a_backup_from_before_encryption_restores_with_no_key),
        cmocka_unit_test(the_newest_format_has_a_fixture),
        SITE_TEST(a_newer_store_is_refused_untouched_with_its_log_or_without),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
