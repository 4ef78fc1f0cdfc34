#include "agent/portal/join.h"

#include "agent/kinds/isolation.h"
#include "agent/portal/credentials.h"
#include "agent/process/subprocess.h"
#include "base/file.h"

#include <pwd.h>
#include <unistd.h>

static bool choose_account(struct agent_settings *settings, struct error *err)
{
    if (agent_is_container(settings) && *settings->account) {
        error_set(err, ERROR_USAGE, "a container has an account of its own");
        return advise(err, "Leave out --account, or add --kind vm.");
    }
    if (!agent_is_container(settings) && !*settings->account) {
        const struct passwd *self = geteuid() == 0 ? NULL : getpwuid(geteuid());
        if (!self) {
            error_set(err, ERROR_USAGE, "--kind vm needs --account");
            return advise(err, "Name the unprivileged account that sessions are to run as.");
        }
        string_set(&settings->account, self->pw_name);
    }

    /* The kernel keeps keyrings and some quotas by id, whatever the namespace. */
    if (agent_is_container(settings) && geteuid() == 0)
        settings->uid = agent_choose_uid(settings);
    AUTO_ACCOUNT struct account account = {0};
    if (!account_find(&account, settings, err))
        return false;
    string_set(&settings->account, account.name);

    /* This records a vm's user id, so that its firewall can stand before the first start. */
    return agent_is_container(settings) || account_prepare(&account, settings, err);
}

static bool make_host_key(const struct agent_settings *settings, struct error *err)
{
    AUTO_FREE char *keygen = child_find("ssh-keygen");
    if (!keygen) {
        error_set(err, ERROR_FAILED, "ssh-keygen is not installed");
        return advise(err, "Install it; on Debian the package is openssh-client.");
    }
    AUTO_FREE char *path = path_join(settings->sshd_folder, HOST_KEY_FILE);
    unlink(path);
    AUTO_STRLIST struct strlist argv = {0};
    ADD_WORDS(&argv, keygen, "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path);
    return subprocess_run(&argv, err);
}

static json_t *ask_portal(const struct identity *identity, const json_t *body, struct error *err)
{
    struct loop *loop = loop_new();
    struct api *api = api_new(loop, identity);
    json_t *reply =
        api_wait(api, (struct api_request){"/v1/agent/join", body, .effect = API_CHANGES}, err);
    api_free(api);
    loop_free(loop);
    if (err->code == ERROR_OUTCOME_UNKNOWN)
        error_set_next(err,
                       "Run this again. If the token is refused, revoke the VM and add it anew.");
    return reply;
}

json_t *agent_join(struct agent_settings *settings, const struct identity *identity,
                   const char *token, struct error *err)
{
    if (credentials_exist(settings->folder)) {
        error_set(err, ERROR_FAILED, "%s has joined already", settings->folder);
        error_set_next(err, "Start it with 'sandbox-agent run', or join with another folder.");
        return NULL;
    }

    /* All that can fail here comes before the token is spent. */
    string_set(&settings->portal, identity->portal);
    if (!choose_account(settings, err) || !make_host_key(settings, err) ||
        !agent_settings_save(settings, err))
        return NULL;
    AUTO_KEY EVP_PKEY *key = key_generate();
    AUTO_JSON json_t *body = credentials_request(settings, key, err);
    if (!body)
        return NULL;
    json_set_text(body, "token", token);
    json_set_text(body, "kind", settings->kind);
    json_set_text(body, "account", settings->account);
    json_t *reply = ask_portal(identity, body, err);
    if (reply && !*settings->listen)
        string_set(&settings->listen, json_text(reply, "address"));
    if (reply &&
        (!credentials_save(settings, key, reply, err) || !agent_settings_save(settings, err)))
        json_release(&reply);
    return reply;
}
