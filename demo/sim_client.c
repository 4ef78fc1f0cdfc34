#include "demo/sim_client.h"

#include <stdlib.h>

struct identity identity_mint(const struct sim_clients *clients, enum holder_kind kind,
                              const char *id)
{
    const struct portal *portal = clients->portal;
    struct identity identity = {.portal = xstrdup(clients->url),
                                .authorities = xstrdup(portal_keys(portal)->bundle)};
    if (kind == HOLDER_NONE)
        return identity;
    const int64_t life = kind == HOLDER_DEVICE ? portal->settings.device_certificate_life
                                               : portal->settings.staff_certificate_life;
    AUTO_KEY EVP_PKEY *key = key_generate();
    AUTO_ISSUED struct issued cert = authority_issue(&portal_keys(portal)->issuing, key, kind, id,
                                                     validity_from(clock_now(), life));
    identity.cert = string_take(&cert.pem);
    identity.key = key_to_pem(key);
    return identity;
}

struct sim_client *sim_client_start(struct sim_clients *clients, enum holder_kind kind,
                                    const char *id)
{
    struct sim_client *client = xcalloc(1, sizeof *client);
    client->identity = identity_mint(clients, kind, id);
    client->api = api_new(clients->loop, &client->identity);
    client->notes = json_object();
    client->clients = clients;
    client->next = clients->first;
    clients->first = client;
    return client;
}

static void on_done(void *context, json_t *body, UNUSED const struct error *err)
{
    struct sim_client *client = context;
    client->call = NULL;
    if (body && client->on_reply)
        client->on_reply(client, body);
}

void sim_client_send(struct sim_client *client, const char *path, json_t *body,
                     sim_client_reply_fn *on_reply)
{
    client->on_reply = on_reply;
    client->call =
        api_send(client->api, &(struct api_request){path, body, body ? API_CHANGES : API_READS,
                                                    .done = on_done, .context = client});
    json_decref(body);
}

size_t sim_clients_tidy(struct sim_clients *clients)
{
    size_t count = 0;
    for (struct sim_client **link = &clients->first; *link;) {
        struct sim_client *client = *link;
        if (client->call) {
            link = &client->next;
            count++;
            continue;
        }
        *link = client->next;
        api_free(client->api);
        identity_free(&client->identity);
        json_decref(client->notes);
        free(client);
    }
    return count;
}

void sim_clients_cancel(struct sim_clients *clients)
{
    for (struct sim_client *client = clients->first; client; client = client->next) {
        api_cancel(client->call);
        client->call = NULL;
    }
    sim_clients_tidy(clients);
}
