/* What the agent makes of sshd's log, of commands, and of the portal's state. */
#include "agent/portal/desired_state.h"
#include "agent/portal/lease.h"
#include "agent/relay/login.h"
#include "agent/session/session.h"
#include "tests/support/test.h"

#define FROM " publickey for sandbox from UNKNOWN port 65535 ssh2: ED25519-CERT SHA256:abc ID "
#define SIGNED " (serial 42) CA ED25519 SHA256:def"
#define NO_PRINCIPAL "Certificate does not contain an authorized principal"

static enum login_event hear(const char *before, const char *message)
{
    struct login login = {0};
    login_read(&login, "sandbox", before);
    const enum login_event event = login_read(&login, "sandbox", message);
    if (event == LOGIN_ACCEPTED || event == LOGIN_REFUSED) {
        assert_string_equal(login.device, "dev_a");
        assert_string_equal(login.serial, "42");
    }
    login_free(&login);
    return event;
}

static void only_a_whole_message_of_acceptance_names_the_device(UNUSED void **state)
{
    assert_int_equal(hear("", "Accepted" FROM "dev_a" SIGNED), LOGIN_ACCEPTED);
    assert_int_equal(hear("", "Accepted certificate ID \"dev_a\" (serial 42)"), LOGIN_NOTHING);
    assert_int_equal(hear("", "Invalid user x\r\nAccepted" FROM "dev_a" SIGNED), LOGIN_NOTHING);
    assert_int_equal(hear("", "Accepted" FROM "dev_a" SIGNED " [preauth]"), LOGIN_UNREADABLE);
    assert_int_equal(hear("", "Accepted" FROM "../a" SIGNED), LOGIN_UNREADABLE);
    assert_int_equal(hear("", "Accepted password for sandbox from UNKNOWN"), LOGIN_UNREADABLE);
}

static void only_a_trusted_certificate_counts_as_refused(UNUSED void **state)
{
    assert_int_equal(hear(NO_PRINCIPAL, "Failed" FROM "dev_a" SIGNED), LOGIN_REFUSED);
    assert_int_equal(hear("", "Failed" FROM "dev_a" SIGNED), LOGIN_NOTHING);
    assert_int_equal(hear("Invalid user " NO_PRINCIPAL, "Failed" FROM "dev_a" SIGNED),
                     LOGIN_NOTHING);
}

static void transfers_are_told_from_other_commands(UNUSED void **state)
{
    static const struct {
        const char *command;
        enum transfer transfer;
    } cases[] = {
        {"", TRANSFER_NONE},
        {"man scp -f", TRANSFER_NONE},
        {"scp -F config a host:b", TRANSFER_NONE},
        {"scp -t -- -f", TRANSFER_UPLOAD},
        {"scp -v -r -p -f a", TRANSFER_DOWNLOAD},
        {"LANG=C exec /usr/bin/'scp' -tpf a", TRANSFER_DOWNLOAD},
        {"env /usr/lib/openssh/sftp-server -p read", TRANSFER_SFTP},
        {"rsync --server -e.Lsfx . a", TRANSFER_UPLOAD},
        {"rsync --server --sender -e.Lsfx . a", TRANSFER_DOWNLOAD},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_int_equal(transfer_of_command(cases[i].command), cases[i].transfer);
}

/* A sound state, with one member replaced, or with NULL taken out. */
static bool can_read(const char *key, const char *value)
{
    AUTO_JSON json_t *reply = json_pack("{sssisssssis[]s[]s{ss}}", "epoch", "e", "version", 1, "id",
                                        "vm_a", "wanted", "running", "lease_ms", 0, "devices",
                                        "user_authorities", "policy", "transfer", "off");
    json_object_del(reply, key);
    if (value)
        json_object_set_new(reply, key, json_loads(value, JSON_DECODE_ANY, NULL));
    AUTO_ERROR struct error err = {0};
    struct desired_state desired = {0};
    const bool read = desired_state_read(&desired, reply, &err);
    desired_state_free(&desired);
    return read;
}

static void an_invalid_desired_state_is_rejected(UNUSED void **state)
{
    assert_true(can_read("devices", "[{\"id\": \"dev_a\"}]"));
    assert_false(can_read("devices", "[{\"id\": \"dev_a\\\" x\"}]"));
    assert_false(can_read("devices", NULL));
    assert_false(can_read("lease_ms", NULL));
    assert_false(can_read("wanted", "\"paused\""));
    assert_true(can_read("user_authorities", "[\"ssh-ed25519 AAAA\"]"));
    assert_false(can_read("user_authorities", "[\"ssh-ed25519 AAAA\\nssh-rsa BBBB\"]"));
}

static void a_lease_runs_from_the_sending_of_the_latest_request(UNUSED void **state)
{
    struct lease lease = {0};
    assert_false(lease_holds(&lease));
    const int64_t now = lease_clock();
    lease_grant(&lease, now - SECOND, SECOND);
    assert_false(lease_holds(&lease));
    lease_grant(&lease, now, HOUR);
    lease_grant(&lease, now - DAY, 2 * DAY);
    assert_true(lease_holds(&lease));
    assert_false(lease_lasts(&lease, HOUR));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_whole_message_of_acceptance_names_the_device),
        cmocka_unit_test(only_a_trusted_certificate_counts_as_refused),
        cmocka_unit_test(transfers_are_told_from_other_commands),
        cmocka_unit_test(an_invalid_desired_state_is_rejected),
        cmocka_unit_test(a_lease_runs_from_the_sending_of_the_latest_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
