#include "portal/dispatch/router.h"

#include "base/crypto/secret.h"
#include "base/text.h"
#include "portal/db/reserve.h"
#include "portal/dispatch/authorize.h"
#include "portal/dispatch/features.h"
#include "portal/dispatch/idempotency.h"

#include <stdlib.h>
#include <string.h>

const char *method_name(enum method method)
{
    return method == GET ? "GET" : "POST";
}

static int compare_routes(const void *left, const void *right)
{
    const struct route *a = *(const struct route *const *)left;
    const struct route *b = *(const struct route *const *)right;
    return a->method == b->method ? strcmp(a->path, b->path) : (int)a->method - (int)b->method;
}

struct router *router_new(const struct route *const *tables)
{
    struct router *router = xcalloc(1, sizeof *router);
    for (const struct route *const *table = tables; *table; table++)
        for (const struct route *route = *table; route->path; route++)
            router->count++;
    struct route *copy = router->routes = xcalloc(router->count + 1, sizeof *copy);
    router->fixed = xcalloc(router->count + 1, sizeof(struct route *));
    const struct route **pattern = router->patterns =
        xcalloc(router->count + 1, sizeof(struct route *));
    for (const struct route *const *table = tables; *table; table++) {
        for (const struct route *route = *table; route->path; route++, copy++) {
            *copy = *route;
            if (strchr(route->path, '{'))
                *pattern++ = copy;
            else
                router->fixed[router->fixed_count++] = copy;
        }
    }
    qsort(router->fixed, router->fixed_count, sizeof(struct route *), compare_routes);
    return router;
}

void router_free(struct router *router)
{
    if (!router)
        return;
    free(router->routes);
    free(router->fixed);
    free(router->patterns);
    free(router);
}

static bool pattern_matches(const char *pattern, const char *path, char **key)
{
    const size_t fixed = strcspn(pattern, "{");
    if (strncmp(pattern, path, fixed) != 0)
        return false;
    const size_t length = strcspn(path + fixed, "/");
    if (length == 0 || !text_equal(strchr(pattern, '}') + 1, path + fixed + length))
        return false;
    *key = xstrndup(path + fixed, length);
    return true;
}

static const struct route *match(const struct router *router, enum method method, const char *path,
                                 char **key)
{
    const struct route *wanted = &(struct route){.method = method, .path = path};
    const struct route *const *found = bsearch(&wanted, router->fixed, router->fixed_count,
                                               sizeof(struct route *), compare_routes);
    if (found)
        return *found;
    for (found = router->patterns; *found; found++)
        if ((*found)->method == method && pattern_matches((*found)->path, path, key))
            break;
    return *found;
}

const struct route *route_find(const struct router *router, enum method method, const char *path,
                               char **key, struct error *err)
{
    const struct route *route = match(router, method, path, key);
    if (route)
        return route;
    const struct route *other = match(router, method == GET ? POST : GET, path, key);
    string_release(key);
    if (other) {
        error_set(err, ERROR_METHOD, "%.200s does not take %s", path, method_name(method));
        error_set_next(err, "Use %s.", method_name(other->method));
    } else {
        error_set(err, ERROR_NOT_FOUND, "the portal has no route %.200s", path);
        error_set_next(err, "See docs/openapi.yaml; the portal may be older than this client.");
    }
    return NULL;
}

/* A mistyped filter parameter must not list everything. Browsers and identity providers add
 * parameters of their own, so public routes take any. */
static bool check_parameters(const struct call *call, struct error *err)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (call->query, name, value) {
        const char *const *known = call->route->parameters;
        while (known && *known && !text_equal(*known, name))
            known++;
        if ((!known || !*known) && call->route->audience != FOR_ANYONE) {
            error_set(err, ERROR_USAGE, "%s has no parameter \"%s\"", call->route->path, name);
            return advise(err, "docs/openapi.yaml lists its parameters.");
        }
    }
    return true;
}

static bool read_body(struct call *call, struct error *err)
{
    if (call->body)
        return true;
    json_error_t fault;
    call->body =
        json_loads(*call->raw_body ? call->raw_body : "{}", JSON_REJECT_DUPLICATES, &fault);
    if (json_is_object(call->body))
        return true;
    error_set(err, ERROR_USAGE, "the body is not a JSON object%s%s", call->body ? "" : ": ",
              call->body ? "" : fault.text);
    return advise(err, "Send one object, in UTF-8.");
}

static bool run_once(struct call *call, struct error *err)
{
    if (strlen(call->idempotency_key) > NAME_MAX_BYTES) {
        error_set(err, ERROR_USAGE, "the Idempotency-Key is longer than %d bytes", NAME_MAX_BYTES);
        return advise(err, "Shorten it.");
    }
    AUTO_FREE char *request = xasprintf("%s %s %s", call->route->path,
                                        call->path_key ? call->path_key : "", call->raw_body);
    const struct sha256_hex hash = secret_hash(request);
    const struct reply_key key = {call->holder.id, call->idempotency_key, hash.text};
    if (!store_find_reply(call->store, &key, &call->reply, err))
        return false;
    return call->reply || (call->route->handler(call, err) &&
                           store_keep_reply(call->store, &key, call->reply, err));
}

/* The request is refused whatever the handler does, but its changes are kept. True only if it must
 * first go to the writer. */
static bool meet_unknown_holder(struct call *call, struct error *err)
{
    AUTO_ERROR struct error failure = {0};
    call->needs_writer = false;
    if (!read_body(call, &failure) || !call->route->if_unknown(call, &failure))
        return false;
    if (call->needs_writer)
        error_clear(err);
    call->keep_changes = call->may_write;
    return call->needs_writer;
}

bool route_run(struct call *call, struct error *err)
{
    if (!authorize(call, err))
        return err->code == ERROR_HOLDER_UNKNOWN && call->route->if_unknown &&
               meet_unknown_holder(call, err);
    if (!call->portal->features->admit(call, err) || !check_parameters(call, err) ||
        !read_body(call, err))
        return false;
    const enum route_mode mode = call->route->mode;
    call->needs_writer = !call->may_write && (mode == WRITES || mode == WRITES_ONCE);
    if (call->needs_writer)
        return !call->route->prepare || call->route->prepare(call, err);
    if (call->route->locks_out)
        store_use_reserve(call->store);
    if (mode == WRITES_ONCE && call->idempotency_key)
        return run_once(call, err);
    return call->route->handler(call, err);
}

bool route_resume(struct call *call, struct error *err)
{
    return authorize(call, err) && call->route->after(call, err);
}
