#include "tui/command/link.h"

#include "base/text.h"

json_t *link_to_row(const struct resource *resource, json_t *row)
{
    if (!row)
        return NULL;
    AUTO_FREE char *key = resource_key(resource, row);
    return json_pack("{sssssO}", "resource", resource->name, "key", key, "row", row);
}

json_t *link_to_key(const struct resource *resource, const char *key)
{
    AUTO_JSON json_t *row = *key ? json_pack("{ss}", resource->key, key) : NULL;
    return link_to_row(resource, row);
}

json_t *link_to_rows(const char *resource, const char *filter, const char *title)
{
    return json_pack("{ssssss}", "resource", resource, "filter", filter, "title", title);
}

const char *link_resource(const json_t *link)
{
    return json_text(link, "resource");
}

json_t *link_row(const json_t *link)
{
    return json_object_get(link, "row");
}

const char *link_filter(const json_t *link)
{
    return json_text(link, "filter");
}

const char *link_title(const json_t *link)
{
    return json_text(link, "title");
}

bool link_equal(const json_t *a, const json_t *b)
{
    return a && b && text_equal(link_resource(a), link_resource(b)) &&
           text_equal(json_text(a, "key"), json_text(b, "key")) &&
           text_equal(link_filter(a), link_filter(b));
}
