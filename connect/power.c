#include "connect/power.h"

#include "base/buf.h"
#include "base/clock.h"
#include "base/text.h"
#include "connect/print.h"
#include "connect/state.h"

#include <poll.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#define TIMEOUT (3 * MINUTE) /* a machine may have to boot */
#define WIPE_DELAY (10 * SECOND)
#define SHORTEST_PAUSE 5
#define LONGEST_PAUSE (SECOND / 2)

static bool has(const json_t *vm, const char *field, const char *value)
{
    return text_equal(json_text(vm, field), value);
}

/* An agent that is silent, or has failed, gives nothing to wait for. */
static bool is_under_way(const json_t *vm)
{
    return has(vm, "status", "active") && !has(vm, "difference", "") &&
           !has(vm, "difference", "its agent is not in contact") &&
           !has(vm, "difference", json_text(vm, "machine_error")) &&
           !(has(vm, "actual", "failed") && has(vm, "difference", json_text(vm, "detail")));
}

static bool refresh(struct api *api, json_t **vm, struct error *err)
{
    AUTO_JSON json_t *reply = api_wait(api, (struct api_request){.path = "/v1/device/vms"}, err);
    size_t i = 0;
    json_t *row = NULL;
    json_array_foreach (json_object_get(reply, "rows"), i, row) {
        if (has(row, "id", json_text(*vm, "id"))) {
            json_keep(vm, row);
            return true;
        }
    }
    return reply && fail(err, ERROR_NOT_FOUND, "%s has been revoked", json_text(*vm, "name"));
}

/* A dot for each second. */
static bool watch(const struct identity *identity, json_t **vm, struct error *err)
{
    struct loop *loop = loop_new();
    struct api *api = api_new(loop, identity);
    const int64_t began = clock_steady();
    bool heard = true;
    for (int64_t waited = 0, dots = 0; heard && is_under_way(*vm) && waited < TIMEOUT;
         waited = clock_steady() - began) {
        for (; dots < waited / SECOND; dots++)
            fputc('.', stderr);
        poll(NULL, 0, (int)LESSER(GREATER(waited / 4, SHORTEST_PAUSE), LONGEST_PAUSE));
        heard = refresh(api, vm, err);
    }
    api_free(api);
    loop_free(loop);
    return heard;
}

static bool settle(const struct identity *identity, json_t **vm, struct error *err)
{
    const bool starting = has(*vm, "wanted", "running");
    AUTO_FREE char *name = text_safe(json_text(*vm, "name"));
    if (is_under_way(*vm)) {
        fprintf(stderr, "%s %s...", starting ? "Starting" : "Stopping", name);
        const bool heard = watch(identity, vm, err);
        fputs(heard && has(*vm, "difference", "") ? " done.\n" : "\n", stderr);
        if (!heard)
            return false;
    }
    if (starting != has(*vm, "wanted", "running"))
        error_set(err, ERROR_CONFLICT, "%s was %s meanwhile", name,
                  starting ? "stopped" : "started");
    else if (!has(*vm, "difference", ""))
        error_set(err, ERROR_FAILED, "%s has not %s: %s", name, starting ? "started" : "stopped",
                  json_text(*vm, "difference"));
    return err->code == ERROR_NONE ||
           advise(err, "See how it stands with 'sandbox-connect vms', or ask your helpdesk.");
}

/* An agent that is out of contact with the portal may still accept ssh, so that is no failure. */
bool power_await(const struct identity *identity, const json_t *vm, struct error *err)
{
    AUTO_JSON json_t *latest = json_deep_copy(vm);
    return !is_under_way(latest) || settle(identity, &latest, err);
}

/* A pause and not a question, because a script that is run from a terminal must get past it. */
bool power_warn_of_wipe(const struct identity *identity, const char *vm, struct error *err)
{
    AUTO_JSON json_t *reply =
        call_portal(identity, (struct api_request){.path = "/v1/device/vms"}, err);
    const json_t *rows = json_object_get(reply, "rows");
    size_t i = 0;
    const json_t *row = NULL;
    json_array_foreach (rows, i, row) {
        const bool meant = vm && *vm
                               ? has(row, "id", vm) || strcasecmp(vm, json_text(row, "name")) == 0
                               : json_array_size(rows) == 1;
        if (!meant || !has(row, "home", "ephemeral") || !has(row, "wanted", "running"))
            continue;
        AUTO_FREE char *name = text_safe(json_text(row, "name"));
        fprintf(stderr, "Warning: %s is ephemeral, so stopping it wipes its files.\n", name);
        if (isatty(STDIN_FILENO) || isatty(STDERR_FILENO)) {
            fprintf(stderr, "Press Ctrl-C within %s to keep them. --yes skips this wait.\n",
                    clock_span_words(WIPE_DELAY).text);
            poll(NULL, 0, WIPE_DELAY);
        }
    }
    return reply != NULL;
}

bool power_switch(const struct identity *identity, const char *verb, const char *vm,
                  struct error *err)
{
    AUTO_FREE char *path = xasprintf("/v1/device/vms/%s", verb);
    AUTO_JSON json_t *body = json_object();
    json_set_text(body, "vm", vm);
    AUTO_JSON json_t *row =
        call_portal(identity, (struct api_request){path, body, .effect = API_CHANGES}, err);
    if (!row || !settle(identity, &row, err))
        return false;
    power_print(row);
    return true;
}

void power_print(const json_t *vm)
{
    static const char *const stops[][2] = {{"owner", "; ssh starts it"},
                                           {"idle", "; it was idle, and ssh starts it"},
                                           {"staff", "; your security team stopped it"}};
    AUTO_BUF struct buf state = {0};
    buf_printf(&state, "%s (wanted: %s) at %s", json_text(vm, "actual"), json_text(vm, "wanted"),
               json_text(vm, "address"));
    if (!has(vm, "difference", ""))
        buf_printf(&state, "; %s", json_text(vm, "difference"));
    for (size_t i = 0; i < COUNT(stops); i++)
        if (has(vm, "stop", stops[i][0]))
            buf_add(&state, stops[i][1]);
    if (has(vm, "home", "ephemeral"))
        buf_add(&state, "; a stop wipes its files");
    AUTO_FREE char *name = text_safe(json_text(vm, "name"));
    print_fact(name, buf_text(&state));
}
