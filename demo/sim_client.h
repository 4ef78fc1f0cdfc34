/* A simulated laptop or member of staff, which calls the portal over a connection of its own. */
#pragma once

#include "api/client.h"
#include "demo/organisation.h"
#include "portal/portal.h"

struct sim_client;

/* Takes a successful reply. The client lives on only if this sends again. */
typedef void sim_client_reply_fn(struct sim_client *client, const json_t *reply);

struct sim_client {
    struct identity identity;
    struct api *api;
    json_t *notes; /* an object, for what one call leaves for the next */
    struct sim_clients *clients;
    struct api_call *call;
    sim_client_reply_fn *on_reply;
    struct sim_client *next;
};

/* All that are under way. Fill in the first three members. */
struct sim_clients {
    struct loop *loop;
    const struct portal *portal;
    const char *url;
    struct sim_client *first;
};

/* An identity with a new key and a certificate for that holder; HOLDER_NONE gets neither. */
struct identity identity_mint(const struct sim_clients *clients, enum holder_kind kind,
                              const char *id);

/* The client belongs to `clients`. Send on it before returning to the loop. */
struct sim_client *sim_client_start(struct sim_clients *clients, enum holder_kind kind,
                                    const char *id);

/* A POST if there is a body, whose reference is taken. A failure quietly ends the client: the
 * portal has logged whatever is worth seeing. `on_reply` is optional. */
void sim_client_send(struct sim_client *client, const char *path, json_t *body,
                     sim_client_reply_fn *on_reply);

/* Frees those that have ended and counts the rest. Not from a reply's callback. */
size_t sim_clients_tidy(struct sim_clients *clients);
void sim_clients_cancel(struct sim_clients *clients);
