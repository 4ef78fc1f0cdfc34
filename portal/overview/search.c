/* One search through every kind of row that the role may see. */
#include "base/fold.h"
#include "base/text.h"
#include "portal/dispatch/rows.h"

#include <string.h>

enum {
    USUAL_ROWS = 20
};

/* Each gives what to add to the filter, or NULL to leave the source out. */
typedef char *narrowing(const char *word);

static char *as_it_is(UNUSED const char *word)
{
    return xstrdup("");
}

static char *not_revoked(UNUSED const char *word)
{
    return xstrdup("!status:revoked");
}

/* A successful attempt would duplicate its laptop's row, so it is found only by its reference. */
static char *unfinished(UNUSED const char *word)
{
    return xstrdup("!status:done");
}

static char *by_reference(const char *word)
{
    AUTO_FREE char *term = filter_quote(word);
    return strlen(word) >= 4 ? xasprintf("status:done reference:%s", term) : NULL;
}

/* Sessions are how an address that a laptop has since left is found. */
static char *by_address_or_id(const char *word)
{
    AUTO_FREE char *term = filter_quote(word);
    if (text_starts_with(word, "ses_"))
        return xstrdup("");
    return strpbrk(word, ".:") && strpbrk(word, "0123456789") ? xasprintf("address:%s", term)
                                                              : NULL;
}

static const struct source {
    const struct resource *resource;
    narrowing *narrow;
    const char *name;       /* the field that a match is called by */
    const char *details[3]; /* and those that tell it from others */
} sources[] = {
    {&users_resource, as_it_is, "name", {"team", "project"}},
    {&devices_resource, as_it_is, "name", {"serial", "last_address", "model"}},
    {&vms_resource, as_it_is, "name", {"address"}},
    {&admins_resource, not_revoked, "email", {"roles"}},
    {&enrollments_resource, unfinished, "reference", {"name", "address", "reason"}},
    {&enrollments_resource, by_reference, "reference", {"name", "address"}},
    {&sessions_resource, by_address_or_id, "device_name", {"address", "vm", "started"}},
};

/* The detail that has the word goes first, since a narrow screen shows no other. */
static char *details_of(const struct source *source, const json_t *row, const char *word)
{
    struct buf details = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < COUNT(source->details) && source->details[i]; i++) {
            AUTO_FREE char *text = json_display(json_object_get(row, source->details[i]));
            AUTO_FREE char *folded = fold(text);
            if (*text && (*word && strstr(folded, word)) == (pass == 0))
                buf_join(&details, "  ", text);
        }
    }
    return buf_take(&details);
}

static json_t *match_of(const struct source *source, json_t *row, const char *word)
{
    const struct resource *resource = source->resource;
    const bool in_service =
        resource == &vms_resource && text_equal(json_text(row, "status"), "active");
    AUTO_FREE char *details = details_of(source, row, word);
    return json_pack(
        "{sssssssssssssO}", "kind", resource->singular, "id", json_text(row, resource->key), "name",
        json_text(row, *json_text(row, source->name) ? source->name : resource->key), "user",
        json_text(row, json_object_get(row, "user") ? "user" : "email"), "status",
        json_text(row, in_service ? "actual" : "status"), "detail", details, "row", row);
}

/* A source that lacks one of the filter's fields is left out, and *understood is left alone. */
static bool search_source(struct call *call, const struct source *source, int64_t limit,
                          bool *understood, struct error *err)
{
    const char *typed = json_text(call->query, "q");
    AUTO_FILTER struct filter filter = {0};
    AUTO_ERROR struct error not_for_this_kind = {0};
    if (!rows_filter(call, source->resource, &filter, &not_for_this_kind))
        return true;
    *understood = true;
    const bool one_word = filter.count == 1 && !filter.terms->field && !filter.terms->negated;
    const char *word = one_word ? filter.terms->values.items[0] : "";
    AUTO_FREE char *more = source->narrow(word);
    if (!more)
        return true;

    AUTO_FREE char *narrowed = xasprintf("%s %s", more, typed); /* last: its quote may be open */
    AUTO_JSON json_t *rows = store_first_rows(call->store, rows_visible(call, source->resource),
                                              narrowed, NULL, limit + 1, err);
    for (size_t i = 0; i < json_array_size(rows) && i < (size_t)limit; i++)
        json_array_append_new(json_object_get(call->reply, "rows"),
                              match_of(source, json_array_get(rows, i), word));
    if (json_array_size(rows) > (size_t)limit)
        json_object_set_new(json_object_get(call->reply, "more"), source->resource->singular,
                            json_true());
    return rows != NULL;
}

static bool search_everything(struct call *call, struct error *err)
{
    int64_t limit = USUAL_ROWS;
    bool understood = false;
    if (!call_number(call, "limit", 1, PAGE_MAX_ROWS, &limit, err))
        return false;
    call->reply = json_pack("{s[]s{}}", "rows", "more");
    if (!*json_text(call->query, "q"))
        return true;
    for (const struct source *source = sources; source < sources + COUNT(sources); source++)
        if (roles_permit(call->holder.roles, source->resource->permit) &&
            !search_source(call, source, limit, &understood, err))
            return false;

    /* No kind could read it: one of them says why. */
    const bool sees_devices = roles_permit(call->holder.roles, devices_resource.permit);
    AUTO_FILTER struct filter filter = {0};
    return understood ||
           rows_filter(call, sees_devices ? &devices_resource : &users_resource, &filter, err);
}

const struct route search_routes[] = {
    {GET, "/v1/search", READS, search_everything, .resource = &matches_resource,
     TAKES("q", "limit")},
    {0},
};
