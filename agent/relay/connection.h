/* One laptop's connection: its sshd, the relay between them, and the reports of its session. */
#pragma once

#include "agent/flow.h"
#include "agent/relay/login.h"
#include "agent/relay/relay.h"

struct connection {
    struct gate *gate;
    char *id;
    char *address;
    int client, sshd, log;
    struct cell *cell;
    bool secured; /* its cell could be found and killed, even by a later agent */
    struct login login;
    char *last_words;   /* sshd's, to explain a connection that ends with no login */
    const char *device; /* NULL until the login is accepted */
    int64_t started;
    int64_t reported_at;
    int64_t reported_bytes;
    struct timer timer; /* the time allowed for logging in, and then the next report */
    struct flow in, out;
    struct connection *next;
};

/* Takes the socket, and adds the connection to the gate's unless it fails. */
void connection_begin(struct gate *gate, int client, const char *address);

/* Waits for whatever can move next; for nothing but the log while there is no lease. */
void connection_watch(struct connection *connection);

/* Reads what sshd has logged. False if that closed the connection. */
bool connection_identify(struct connection *connection);

/* Closes the laptop's socket at once, with whatever it had yet to send. connection_close must
 * follow. */
void connection_sever(struct connection *connection);

/* Reports the end of its session and frees it. What it started runs on, if it had logged in. */
void connection_close(struct connection *connection, const char *reason);
