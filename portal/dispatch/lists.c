/* Listing, counting and showing the rows of any resource. */
#include "base/fold.h"
#include "base/text.h"
#include "portal/dispatch/handlers.h"
#include "portal/query/list.h"

enum {
    DEFAULT_PAGE_ROWS = 100
};

struct selection rows_visible(const struct call *call, const struct resource *resource)
{
    const bool all = roles_permit(call->holder.roles, PERMIT_READ_ALL_TEAMS);
    return (struct selection){resource, .teams = all ? NULL : call->holder.teams};
}

bool rows_filter(const struct call *call, const struct resource *resource, struct filter *filter,
                 struct error *err)
{
    return filter_parse(filter, resource, json_text(call->query, "q"), store_now(call->store), err);
}

static bool read_place(const struct call *call, struct page_request *request, struct error *err)
{
    static const struct {
        const char *parameter;
        enum page_place place;
    } places[] = {{"after", PAGE_AFTER},
                  {"before", PAGE_BEFORE},
                  {"around", PAGE_AROUND},
                  {"from", PAGE_LAST}};

    for (size_t i = 0; i < COUNT(places); i++) {
        const char *at = call_parameter(call, places[i].parameter);
        if (!at)
            continue;
        if (request->at || (places[i].place == PAGE_LAST && !text_equal(at, "end"))) {
            error_set(err, ERROR_USAGE, "it is not clear which page is wanted");
            return advise(err, "Give one of after=CURSOR, before=CURSOR, around=KEY and from=end.");
        }
        request->place = places[i].place;
        request->at = at;
    }
    return true;
}

bool rows_list(struct call *call, struct error *err)
{
    const struct resource *resource = call->route->resource;
    AUTO_FILTER struct filter filter = {0};
    struct page_request request = {.limit = DEFAULT_PAGE_ROWS};
    if (!rows_filter(call, resource, &filter, err) ||
        !sort_parse(resource, call_parameter(call, "sort"), &request.sort, err) ||
        !call_number(call, "limit", 1, PAGE_MAX_ROWS, &request.limit, err) ||
        !read_place(call, &request, err))
        return false;
    struct selection selection = rows_visible(call, resource);
    selection.filter = &filter;
    call->reply = store_page(call->store, &selection, &request, err);
    return call->reply &&
           store_describe_pruned(call->store, call->route->resource, &filter, call->reply, err);
}

bool rows_count(struct call *call, struct error *err)
{
    AUTO_FILTER struct filter filter = {0};
    const struct selection all = rows_visible(call, call->route->resource);
    struct selection filtered = all;
    filtered.filter = &filter;
    int64_t total = 0;
    int64_t matching = 0;
    int64_t most = INT64_MAX;
    if (!rows_filter(call, all.resource, &filter, err) ||
        !call_number(call, "most", 1, INT64_MAX, &most, err) ||
        !store_count(call->store, &all, &total, err) ||
        !store_count_up_to(call->store, &filtered, most, &matching, err))
        return false;
    call->reply = json_pack("{sIsI}", "matching", (json_int_t)matching, "total", (json_int_t)total);
    return store_describe_pruned(call->store, call->route->resource, &filter, call->reply, err);
}

/* Every key is stored in lower case. */
bool rows_show(struct call *call, struct error *err)
{
    const struct selection selection = rows_visible(call, call->route->resource);
    AUTO_FREE char *key = fold(call->path_key);
    call->reply = store_row(call->store, &selection, key, err);
    if (!call->reply)
        store_advise_pruned(call->store, call->route->resource, err);
    return call->reply != NULL;
}
