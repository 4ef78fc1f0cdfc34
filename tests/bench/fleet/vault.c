#include "tests/bench/fleet/vault.h"

#include "base/file.h"
#include "tests/support/net/socket.h"

#include <unistd.h>

void vault_send(const struct vault *vault, const char *path, json_t *body,
                void (*done)(void *context, const struct http_reply *reply), void *context)
{
    AUTO_FREE char *url = xasprintf("%s/v1/%s", vault->url, path);
    AUTO_FREE char *text = json_encode(body);
    json_decref(body);
    http_send(vault->http, &(struct http_request){HTTP_POST, url, text, WORDS(vault->token_header),
                                                  WAIT_TIMEOUT, .done = done, .context = context});
}

struct answer {
    bool over;
    json_t *value;
};

static void take_answer(void *context, const struct http_reply *reply)
{
    const bool fine = reply->status / 100 == 2;
    *(struct answer *)context =
        (struct answer){true, !fine          ? NULL
                              : *reply->body ? json_loads(reply->body, 0, NULL)
                                             : json_object()};
}

json_t *vault_call(const struct vault *vault, const char *path, json_t *body)
{
    struct answer answer = {0};
    vault_send(vault, path, body, take_answer, &answer);
    while (!answer.over)
        loop_turn(vault->site->loop);
    return site_keep(vault->site, answer.value);
}

static void launch(struct vault *vault)
{
    struct site *site = vault->site;
    uint16_t ports[2];
    const int held[] = {socket_reserve(&ports[0]), socket_reserve(&ports[1])};
    const char *folder = site_text(site, "%s/vault-%u", site->folder, ports[0]);
    const char *path = site_text(site, "%s.hcl", folder);
    vault->url = site_text(site, "http://127.0.0.1:%u", ports[0]);
    const char *config =
        site_text(site,
                  "storage \"raft\" { path = \"%s\" }\ndisable_mlock = true\napi_addr = "
                  "\"%s\"\ncluster_addr = \"http://127.0.0.1:%u\"\n"
                  "listener \"tcp\" {\n address = \"127.0.0.1:%u\"\n cluster_address = "
                  "\"127.0.0.1:%u\"\n tls_disable = true\n}\n",
                  folder, vault->url, ports[1], ports[0], ports[1]);
    AUTO_ERROR struct error err = {0};
    assert_done(folder_create(folder, &err) && file_write(path, config, FILE_PRIVATE, &err), &err);
    vault->process = process_start((struct launch){WORDS("vault", "server", "-config", path),
                                                   .environment = WORDS("CHECKPOINT_DISABLE=1")});
    process_wait_for(&vault->process, "Vault server started");
    for (size_t i = 0; i < COUNT(held); i++)
        close(held[i]);
}

bool vault_start(struct vault *vault, struct site *site)
{
    AUTO_PROCESS struct process lookup = RUN("sh", "-c", "command -v vault");
    if (lookup.exit_code != 0)
        return false;
    *vault =
        (struct vault){site, .http = http_new(site->loop, &(struct http_tls){.third_party = true})};
    launch(vault);
    const json_t *keys = vault_call(vault, "sys/init",
                                    json_pack("{sisi}", "secret_shares", 1, "secret_threshold", 1));
    assert_non_null(
        vault_call(vault, "sys/unseal",
                   json_pack("{sO}", "key", json_array_get(json_object_get(keys, "keys"), 0))));
    vault->token_header = site_text(site, "X-Vault-Token: %s", json_text(keys, "root_token"));
    WAIT_UNTIL(vault_call(vault, "sys/mounts/pki", json_pack("{ss}", "type", "pki")));
    assert_non_null(
        vault_call(vault, "pki/root/generate/internal",
                   json_pack("{ssssss}", "common_name", "root", "key_type", "ec", "ttl", "700h")));
    assert_non_null(
        vault_call(vault, "pki/roles/laptop",
                   json_pack("{sbssss}", "allow_any_name", true, "key_type", "ec", "ttl", "24h")));
    return true;
}

void vault_stop(struct vault *vault)
{
    http_free(vault->http);
    process_free(&vault->process);
}
