#include "tui/console/pane.h"

#include "api/model/filter.h"
#include "base/clock.h"
#include "base/text.h"

#include <stdlib.h>

static void on_count(void *context, json_t *counts)
{
    struct pane *pane = context;
    const bool current = text_equal(pane->counted_filter, pane->window.filter);
    pane->matching = current ? json_number(counts, "matching") : -1;
    pane->total = json_number(counts, "total");
}

void pane_start(struct pane *pane, struct api *api, const struct screen *screen)
{
    *pane = (struct pane){screen, .typed = xstrdup(""), .marks = json_object(), .matching = -1,
                          .unseen = true};
    window_start(&pane->window, api, screen->resource, screen->is_log);
    pane->window.poller.longest_pause = screen->refresh;
    poller_start(&pane->counter, api, SECOND, on_count, pane);
}

void pane_stop(struct pane *pane)
{
    pane_clear_marks(pane);
    window_stop(&pane->window);
    details_close(&pane->details);
    poller_stop(&pane->counter);
    free(pane->typed);
    free(pane->typed_before);
    error_clear(&pane->filter_error);
    strlist_free(&pane->words);
    json_decref(pane->marks);
    free(pane->counted_filter);
}

/* Counting starts only once the rows are in, so it never delays them. */
void pane_work(struct pane *pane)
{
    window_work(&pane->window);
    details_work(&pane->details);
    if (!pane->window.answered || !poller_due(&pane->counter, pane->matching < 0))
        return;
    AUTO_BUF struct buf path = {0};
    buf_printf(&path, "/v1/%s/count", pane->screen->resource->name);
    api_add_parameter(&path, "q", pane->window.filter);
    string_set(&pane->counted_filter, pane->window.filter);
    poller_send(&pane->counter, buf_text(&path));
}

void pane_outdate(struct pane *pane, const char *resource)
{
    details_outdate(&pane->details, resource);
    if (resource && !text_equal(resource, pane->screen->resource->name))
        return;
    poller_outdate(&pane->counter);
    if (!pane->window.ceiling)
        poller_outdate(&pane->window.poller);
}

static void collect_words(struct pane *pane)
{
    AUTO_FILTER struct filter filter = {0};
    AUTO_ERROR struct error none = {0};
    strlist_free(&pane->words);
    filter_parse(&filter, pane->screen->resource, pane->window.filter, 0, &none);
    for (const struct term *term = filter.terms; term != filter.terms + filter.count; term++)
        if (!term->negated && (!term->field || term->field->kind == FIELD_TEXT))
            for (size_t i = 0; i < term->values.count; i++)
                strlist_add(&pane->words, term->values.items[i]);
}

void pane_set_filter(struct pane *pane, const char *typed, bool keep_selection)
{
    string_set(&pane->typed, typed);
    error_clear(&pane->filter_error);
    AUTO_FREE char *filter = filter_for_portal(pane->screen->resource, typed, &pane->filter_error);
    if (!filter || text_equal(filter, pane->window.filter))
        return;
    if (pane->screen->is_log)
        window_follow(&pane->window);
    window_set_filter(&pane->window, filter, keep_selection);
    pane->matching = -1;
    pane->unseen = true;
    poller_redirect(&pane->counter);
    collect_words(pane);
}

void pane_next_sort(struct pane *pane)
{
    const struct column *columns = pane->screen->columns;
    const struct field *first = NULL;
    const struct field *next = NULL;
    bool passed = false;
    for (size_t i = 0; columns[i].title && !next; i++) {
        const struct field *field = resource_field(pane->screen->resource, columns[i].field);
        const bool offered =
            (field->traits & FIELD_SORTS) && table_shows_column(columns, i, pane->width);
        first = first || !offered ? first : field;
        next = passed && offered ? field : NULL;
        passed |= field == pane->window.sort.field;
    }
    next = next ? next : first;
    if (!next)
        return;
    const bool latest_first = next->kind == FIELD_TIME && !(next->traits & FIELD_AHEAD);
    window_set_sort(&pane->window, (struct sort){next, latest_first});
}

void pane_toggle_mark(struct pane *pane)
{
    json_t *row = window_selected(&pane->window);
    AUTO_FREE char *key = resource_key(pane->screen->resource, row);
    if (row && json_object_del(pane->marks, key) != 0)
        json_object_set(pane->marks, key, row);
}

static void on_all_rows(void *context, json_t *page, const struct error *err)
{
    struct pane *pane = context;
    pane->marking = NULL;
    if (err) {
        error_copy(&pane->marking_error, err);
    } else if (*json_text(page, "next")) {
        error_set(&pane->marking_error, ERROR_USAGE, "more than %d match", PAGE_MAX_ROWS);
        error_set_next(&pane->marking_error, "Nothing was marked. Narrow the filter.");
    } else {
        size_t i = 0;
        json_t *row = NULL;
        json_array_foreach (json_object_get(page, "rows"), i, row) {
            AUTO_FREE char *key = resource_key(pane->screen->resource, row);
            json_object_set(pane->marks, key, row);
        }
    }
    pane->unseen = true;
}

void pane_mark_all(struct pane *pane)
{
    AUTO_BUF struct buf path = {0};
    window_add_path(&pane->window, PAGE_MAX_ROWS, &path);
    api_cancel(pane->marking);
    pane->marking =
        api_send(pane->counter.api,
                 &(struct api_request){buf_text(&path), .done = on_all_rows, .context = pane});
}

void pane_clear_marks(struct pane *pane)
{
    api_cancel(pane->marking);
    pane->marking = NULL;
    error_clear(&pane->marking_error);
    json_object_clear(pane->marks);
}

json_t *pane_marked_rows(const struct pane *pane)
{
    size_t i = 0;
    json_t *row = NULL;
    json_array_foreach (pane->window.rows, i, row) {
        AUTO_FREE char *key = resource_key(pane->screen->resource, row);
        if (json_object_get(pane->marks, key))
            json_object_set(pane->marks, key, row);
    }
    json_t *rows = json_array();
    const char *key = NULL;
    json_object_foreach (pane->marks, key, row)
        json_array_append(rows, row);
    return rows;
}

bool pane_is_ready(const struct pane *pane)
{
    return window_is_settled(&pane->window) && !pane->unseen && !pane->marking;
}
