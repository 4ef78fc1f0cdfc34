/* SSH keys, the ssh-agent protocol, sshd's log, and the desired state that becomes sshd's files. */
#include "tests/fuzz/fuzz.h"

#include "agent/portal/desired_state.h"
#include "agent/process/fd.h"
#include "agent/relay/login.h"
#include "base/crypto/pki.h"
#include "base/crypto/sshkey.h"
#include "base/json.h"
#include "base/text.h"
#include "connect/ssh_agent.h"

#include <string.h>

static void a_key_comes_back(const char *line)
{
    AUTO_ERROR struct error err = {0};
    AUTO_KEY EVP_PKEY *key = ssh_key_from_line(line, &err);
    if (!fuzz_outcome(key, &err))
        return;
    AUTO_FREE char *written = ssh_key_line(key);
    AUTO_KEY EVP_PKEY *again = ssh_key_from_line(written, &err);
    REQUIRE(again && EVP_PKEY_eq(key, again) == 1);
}

static void only_a_request_to_sign_is_signed(struct piece message)
{
    static struct ssh_agent agent = {.certificate = SSH_CERT_TYPE " AAAA"};
    if (!agent.key)
        agent.key = ssh_key_generate();
    AUTO_BUF struct buf request = {0};
    AUTO_BUF struct buf reply = {0};
    buf_add_bytes(&request, message.bytes, message.length);
    const bool has_signed = ssh_agent_answer(&agent, &request, &reply);
    REQUIRE(reply.length > 0 && (!has_signed || *message.bytes == 13));
}

static void a_login_names_a_plain_id(const char *log)
{
    AUTO(login_free) struct login login = {0};
    AUTO_STRLIST struct strlist messages = {0};
    strlist_split(&messages, log, "\1");
    for (size_t i = 0; i < messages.count; i++) {
        const enum login_event event = login_read(&login, "maria", messages.items[i]);
        if (event == LOGIN_ACCEPTED || event == LOGIN_REFUSED)
            REQUIRE(id_is_plain(login.device) && *login.serial);
        if (event == LOGIN_ACCEPTED)
            REQUIRE(text_starts_with(messages.items[i], "Accepted "));
    }
}

static void the_desired_state_holds_nothing_that_sshd_would_obey(const char *text)
{
    AUTO_ERROR struct error err = {0};
    AUTO_JSON json_t *reply = json_loads(text, 0, NULL);
    AUTO(desired_state_free) struct desired_state desired = {0};
    if (!fuzz_outcome(desired_state_read(&desired, reply, &err), &err))
        return;
    for (size_t i = 0; i < json_array_size(desired.devices); i++)
        REQUIRE(!strpbrk(json_text(json_array_get(desired.devices, i), "id"), " \n/,@"));
    for (size_t i = 0; i < json_array_size(desired.authorities); i++)
        REQUIRE(!strpbrk(json_string_value(json_array_get(desired.authorities, i)), "\r\n"));
}

void fuzz(struct piece input)
{
    a_key_comes_back(input.bytes);
    only_a_request_to_sign_is_signed(input);
    a_login_names_a_plain_id(input.bytes);
    the_desired_state_holds_nothing_that_sshd_would_obey(input.bytes);
}
