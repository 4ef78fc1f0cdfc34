#include "portal/google/client.h"

#include "base/clock.h"
#include "base/net/url.h"
#include "portal/google/faults.h"
#include "portal/google/token.h"

#include <poll.h>
#include <stdlib.h>

#define CALL_TIMEOUT MINUTE
#define FIRST_PAUSE (SECOND / 4)

enum {
    MOST_TRIES = 4
};

static void on_stop(void *context, UNUSED int fd, UNUSED short events)
{
    ((struct client *)context)->stopped = true;
}

struct client *client_new(struct google *google)
{
    struct client *client = xcalloc(1, sizeof *client);
    *client = (struct client){google, &google->settings->google, .loop = loop_new()};
    client->http = http_new(client->loop, &(struct http_tls){.third_party = true});
    loop_watch(client->loop, google->stop_fd, POLLIN, on_stop, client);
    return client;
}

void client_free(struct client *client)
{
    http_free(client->http);
    loop_free(client->loop);
    free(client);
}

static bool goes_on(const struct client *client, struct error *err)
{
    return !client->stopped || fail(err, ERROR_CANCELLED, "the portal is stopping");
}

bool client_pause(struct client *client, int64_t span, struct error *err)
{
    struct timer timer = {0};
    timer_start(client->loop, &timer, span);
    while (timer_running(&timer) && !client->stopped)
        loop_turn(client->loop);
    timer_stop(&timer);
    return goes_on(client, err);
}

struct answer {
    bool over;
    int status;
    json_t *body;
    struct error *err;
};

static void on_reply(void *context, const struct http_reply *reply)
{
    struct answer *answer = context;
    answer->over = true;
    answer->status = reply->status;
    answer->body = json_loads(reply->body, 0, NULL);
    if (!reply->status)
        error_set(answer->err, ERROR_UNREACHABLE, "%s", reply->error.cause);
}

int client_exchange(struct client *client, struct http_request request, json_t **body,
                    struct error *err)
{
    struct answer answer = {.err = err};
    request.timeout =
        client->deadline ? GREATER(client->deadline - clock_steady(), 1) : CALL_TIMEOUT;
    request.done = on_reply;
    request.context = &answer;
    struct http_call *call = http_send(client->http, &request);
    while (!answer.over && goes_on(client, err))
        loop_turn(client->loop);
    if (!answer.over) {
        http_cancel(call);
    } else if (!answer.status) {
        AUTO_FREE char *host = url_host(request.url);
        error_prefix(err, "the portal cannot reach %s", host);
    }
    *body = answer.body;
    return answer.status;
}

static json_t *try_once(struct client *client, const struct request *request, const char *url,
                        int *status, struct error *err)
{
    *status = 0;
    AUTO_WIPE char *token = token_get(client, err);
    if (!token ||
        (request->quota && !client_pause(client, quota_take(request->quota, clock_steady()), err)))
        return NULL;
    AUTO_WIPE char *bearer = xasprintf("Authorization: Bearer %s", token);
    AUTO_WIPE char *body = request->body       ? json_encode(request->body)
                           : request->bodiless ? xstrdup("")
                                               : NULL;
    const char *const headers[] = {bearer, body ? "Content-Type: application/json" : NULL, NULL};
    const enum http_method method = request->put ? HTTP_PUT : body ? HTTP_POST : HTTP_GET;
    AUTO_JSON json_t *reply = NULL;
    *status = client_exchange(client, (struct http_request){method, url, body, .headers = headers},
                              &reply, err);
    if (*status / 100 == 2 && json_is_object(reply))
        return json_incref(reply);
    if (*status / 100 == 2)
        error_set(err, ERROR_UNREACHABLE, "Google's answer is not a JSON object");
    else if (*status)
        fault_read(*status, json_object_get(reply, "error"), request->permission, err);
    if (*status == 401)
        token_forget(client->google, token);
    return NULL;
}

json_t *client_call(struct client *client, struct request request, struct error *err,
                    const char *path, ...)
{
    va_list arguments;
    va_start(arguments, path);
    AUTO_FREE char *rest = xvasprintf(path, arguments);
    va_end(arguments);
    AUTO_FREE char *url = xasprintf("%s%s", client->settings->urls[request.api], rest);
    json_t *reply = NULL;
    for (int tries = 1, refusals = 0, status = 0;; tries++) {
        error_clear(err);
        if ((reply = try_once(client, &request, url, &status, err)))
            break;
        if (status == 401 && ++refusals == 1)
            continue;
        const int64_t pause = backoff(tries, FIRST_PAUSE, MINUTE);
        if (err->code != ERROR_UNREACHABLE || tries >= MOST_TRIES || request.once ||
            (client->deadline && clock_steady() + pause >= client->deadline) ||
            !client_pause(client, pause, err))
            break;
    }
    json_decref(request.body);
    return reply;
}

bool client_drop(json_t *reply)
{
    json_decref(reply);
    return reply != NULL;
}
