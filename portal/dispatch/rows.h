/* Handlers that work for any resource: list, count, show, resolve names and change rows. */
#pragma once

#include "portal/dispatch/call.h"
#include "portal/query/list.h"

/* The rest of a route's row, after its method and path. */
#define LIST_BY(handler, of)                                                                       \
    READS, handler, .resource = &(of),                                                             \
                    TAKES("q", "sort", "limit", "after", "before", "around", "from")
#define LIST(of) LIST_BY(rows_list, of)
#define COUNTED(of) READS, rows_count, .resource = &(of), TAKES("q")
#define SHOW(of) READS, rows_show, .resource = &(of)
#define CHANGE(of, how, needed)                                                                    \
    WRITES_ONCE, rows_change, .permit = (needed), .resource = &(of), .change = (how)

route_handler rows_list, rows_count, rows_show;

/* The rows of the resource that this caller may see. */
struct selection rows_visible(const struct call *call, const struct resource *resource);

/* Parses the `q` parameter. */
bool rows_filter(const struct call *call, const struct resource *resource, struct filter *filter,
                 struct error *err);

/* rows_resolve finds the rows that the body's `names` stand for. rows_change makes the route's
 * change to the one row in the path, or to all of the body's `ids` or none. */
route_handler rows_resolve, rows_change;

/* As rows_resolve, for the list under that key of the body. */
bool rows_resolve_member(struct call *call, const char *member, struct error *err);

/* Adds the rows with those keys to the list. */
bool rows_fetch(const struct call *call, const struct resource *resource,
                const struct strlist *keys, json_t *rows, struct error *err);
/* The same, into a new list that becomes that member of the object. */
bool rows_attach(const struct call *call, const struct resource *resource,
                 const struct strlist *keys, json_t *object, const char *member, struct error *err);
/* Fails with a list of the rows that the name could mean. */
bool rows_refuse_ambiguous(const struct resource *resource, const char *name, const json_t *matches,
                           struct error *err);
