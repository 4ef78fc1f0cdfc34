#include "api/model/resource.h"

#include "base/text.h"

#include <strings.h>

const struct field *resource_field(const struct resource *resource, const char *name)
{
    for (size_t i = 0; i < resource->field_count; i++) {
        const struct field *field = &resource->fields[i];
        if (strcasecmp(field->name, name) == 0 || strcasecmp(field_short_name(field), name) == 0)
            return field;
    }
    return NULL;
}

const char *field_short_name(const struct field *field)
{
    return field->alias ? field->alias : field->name;
}

char *resource_field_names(const struct resource *resource, enum field_trait trait)
{
    struct buf names = {0};
    for (size_t i = 0; i < resource->field_count; i++)
        if (resource->fields[i].traits & trait)
            buf_join(&names, ", ", field_short_name(&resource->fields[i]));
    return buf_take(&names);
}

char *resource_key(const struct resource *resource, const json_t *row)
{
    return json_display(json_object_get(row, resource->key));
}

bool sort_parse(const struct resource *resource, const char *text, struct sort *sort,
                struct error *err)
{
    if (!text || !*text)
        text = resource->default_sort;
    sort->descending = *text == '-';
    sort->field = resource_field(resource, text + sort->descending);
    if (sort->field && (sort->field->traits & FIELD_SORTS))
        return true;
    AUTO_FREE char *names = resource_field_names(resource, FIELD_SORTS);
    error_set(err, ERROR_USAGE, "%s cannot be sorted by \"%s\"", resource->name, text);
    return advise(err, "Sort by: %s. A leading - reverses the order.", names);
}

char *sort_format(struct sort sort)
{
    return xasprintf("%s%s", sort.descending ? "-" : "", sort.field->name);
}
