#include "tui/command/screen.h"

#include "base/clock.h"
#include "base/text.h"

#include <strings.h>

const struct screen *screen_named(const char *name)
{
    for (const struct screen *const *screen = screens; *screen; screen++)
        if (strcasecmp(name, (*screen)->title) == 0 ||
            strcasecmp(name, (*screen)->resource->name) == 0)
            return *screen;
    return NULL;
}

const struct screen *screen_of_kind(const char *kind)
{
    for (const struct screen *const *screen = screens; *screen; screen++)
        if (text_equal(kind, (*screen)->resource->singular))
            return *screen;
    return NULL;
}

const char *kind_in_words(const char *kind)
{
    const struct screen *screen = screen_of_kind(kind);
    return screen && screen->noun ? screen->noun : kind;
}

const char *screen_field_for(const struct screen *screen, const struct resource *resource)
{
    if (screen->resource == resource)
        return resource->key;
    for (const struct reference *reference = screen->references; reference && reference->label;
         reference++)
        if (reference->resource == resource)
            return reference->field;
    return NULL;
}

struct cell cell_age(const struct cell_source *source)
{
    const int64_t time = json_time(source->row, source->field);
    const int64_t age = source->now - time;
    return (struct cell){xstrdup(time ? clock_span_short(age).text : "-"),
                         age < DAY ? TONE_PLAIN : TONE_QUIET};
}

/* A blocked certificate shows no time left, since it cannot be used. */
struct cell cell_time_left(const struct cell_source *source)
{
    const int64_t left = json_time(source->row, source->field) - source->now;
    if (left <= 0 || json_time(source->row, "blocked_at"))
        return (struct cell){xstrdup("-"), TONE_QUIET};
    return (struct cell){xstrdup(clock_span_short(left).text), TONE_PLAIN};
}

struct cell cell_status(const struct cell_source *source)
{
    const char *status = json_text(source->row, source->field);
    return (struct cell){xstrdup(status), tone_of_status(status)};
}

struct cell cell_tally(const struct cell_source *source)
{
    const int64_t count = json_number(source->row, source->field);
    return count ? (struct cell){text_count(count), TONE_STRONG}
                 : (struct cell){xstrdup("-"), TONE_QUIET};
}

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
