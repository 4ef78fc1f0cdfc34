/* Any filter, order and page size on a real store, held against trying each row. */
#include "api/model/filter.h"
#include "base/fold.h"
#include "base/json.h"
#include "base/text.h"
#include "portal/query/list.h"
#include "tests/support/property.h"
#include "tests/support/sample.h"
#include "tests/support/terms.h"

#include <string.h>

enum {
    DEVICES = 80,
    FILTERS = 600,
    WALKS = 2,
    ALL_ROWS = 1000000,
};

static const struct resource *const resources[] = {
    &devices_resource, &users_resource,    &events_resource, &enrollments_resource,
    &vms_resource,     &sessions_resource, &hosts_resource,  &admins_resource};

static struct sample sample;
static json_t *every_row; /* by resource, in its usual order */

/* A filter, and the rows that it should select. */
struct trial {
    const struct resource *resource;
    struct buf text;
    struct filter filter;
    json_t *expected;
};

static void trial_free(struct trial *trial)
{
    buf_free(&trial->text);
    filter_free(&trial->filter);
    json_decref(trial->expected);
}

static struct trial trial_invent(struct rng *rng, const struct resource *resource, size_t terms)
{
    AUTO_ERROR struct error err = {0};
    json_t *all = json_object_get(every_row, resource->name);
    const int64_t now = store_now(sample.store);
    struct trial trial = {resource, .expected = json_copy(all)};
    for (; terms > 0; terms--)
        term_invent(rng, resource, all, now, &trial.text, trial.expected);
    assert_done(filter_parse(&trial.filter, resource, buf_text(&trial.text), now, &err), &err);
    return trial;
}

static json_t *page(const struct trial *trial, struct page_request request)
{
    AUTO_ERROR struct error err = {0};
    const struct selection selection = {trial->resource, .filter = &trial->filter};
    json_t *result = store_page(sample.store, &selection, &request, &err);
    assert_done(result, &err);
    return result;
}

static void assert_rows(const struct trial *trial, const json_t *rows, const json_t *expected)
{
    if (!json_equal(rows, expected))
        fail_msg("%s, filter %s: %zu rows are not the %zu that were due", trial->resource->name,
                 buf_text(&trial->text), json_array_size(rows), json_array_size(expected));
}

static void a_filter_lists_and_counts_the_rows_that_match(UNUSED void **state)
{
    FOR_EACH_CASE (rng, FILTERS) {
        AUTO_ERROR struct error err = {0};
        const struct resource *resource = ONE_OF(&rng, resources);
        AUTO(trial_free)
        struct trial trial = trial_invent(&rng, resource, 1 + rng_index(&rng, 3));
        struct page_request request = {.limit = ALL_ROWS};
        assert_done(sort_parse(resource, NULL, &request.sort, &err), &err);
        AUTO_JSON json_t *found = page(&trial, request);
        assert_rows(&trial, json_object_get(found, "rows"), trial.expected);

        int64_t count = 0;
        const struct selection selection = {resource, .filter = &trial.filter};
        assert_done(store_count(sample.store, &selection, &count, &err), &err);
        assert_int_equal(count, json_array_size(trial.expected));
    }
}

static int compare(const struct field *field, const json_t *a, const json_t *b)
{
    int64_t (*number)(const json_t *, const char *) =
        field->kind == FIELD_TIME ? json_time : json_number;
    if (field->kind == FIELD_TIME || field->kind == FIELD_NUMBER)
        return (number(a, field->name) > number(b, field->name)) -
               (number(a, field->name) < number(b, field->name));
    AUTO_FREE char *first = fold(json_text(a, field->name));
    AUTO_FREE char *second = fold(json_text(b, field->name));
    return strcmp(first, second);
}

static void assert_sorted_and_whole(const struct trial *trial, struct sort sort, const json_t *rows)
{
    AUTO_JSON json_t *met = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const int order = i ? compare(sort.field, json_array_get(rows, i - 1), row) : 0;
        if (sort.descending ? order < 0 : order > 0)
            fail_msg("%s are out of order by %s", trial->resource->name, sort.field->name);
        AUTO_FREE char *key = resource_key(trial->resource, row);
        json_object_set_new(met, key, json_true());
    }
    assert_int_equal(json_array_size(rows), json_array_size(trial->expected));
    for (size_t i = 0; i < json_array_size(trial->expected); i++) {
        AUTO_FREE char *key = resource_key(trial->resource, json_array_get(trial->expected, i));
        assert_true(json_flag(met, key));
    }
}

/* Follows one side's cursors from the page to the end, with pages of any size. */
static void walk(const struct trial *trial, struct rng *rng, struct page_request request,
                 json_t *from, json_t *rows)
{
    const bool backwards = request.place == PAGE_BEFORE;
    AUTO_JSON json_t *latest = json_incref(from);
    while (*(request.at = json_text(latest, backwards ? "previous" : "next"))) {
        request.limit = rng_between(rng, 1, 4 + (int64_t)json_array_size(trial->expected) / 4);
        AUTO_JSON json_t *next = page(trial, request);
        const json_t *more = json_object_get(next, "rows");
        assert_in_range(json_array_size(more), 1, request.limit);
        for (size_t i = 0; i < json_array_size(more); i++)
            json_array_insert(rows, backwards ? i : json_array_size(rows), json_array_get(more, i));
        assert_true(json_array_size(rows) <= json_array_size(trial->expected));
        json_keep(&latest, next);
    }
}

static json_t *walk_out_from(const struct trial *trial, struct rng *rng,
                             struct page_request request)
{
    AUTO_JSON json_t *start = page(trial, request);
    json_t *rows = json_copy(json_object_get(start, "rows"));
    request.place = PAGE_BEFORE;
    walk(trial, rng, request, start, rows);
    request.place = PAGE_AFTER;
    walk(trial, rng, request, start, rows);
    return rows;
}

static void check_order(struct rng *rng, const struct resource *resource, struct sort sort)
{
    static const enum page_place starts[] = {PAGE_FIRST, PAGE_LAST, PAGE_AROUND};
    AUTO(trial_free) struct trial trial = trial_invent(rng, resource, rng_index(rng, 2));
    const json_t *all = json_object_get(every_row, resource->name);
    AUTO_FREE char *key =
        resource_key(resource, json_array_get(all, rng_index(rng, json_array_size(all))));
    AUTO_JSON json_t *at_once = page(&trial, (struct page_request){sort, .limit = ALL_ROWS});
    assert_sorted_and_whole(&trial, sort, json_object_get(at_once, "rows"));
    for (size_t i = 0; i < COUNT(starts); i++) {
        const struct page_request request = {sort, starts[i], key, rng_between(rng, 1, 9)};
        AUTO_JSON json_t *rows = walk_out_from(&trial, rng, request);
        assert_rows(&trial, rows, json_object_get(at_once, "rows"));
    }
}

static void paging_meets_each_row_once_in_every_order_and_direction(UNUSED void **state)
{
    FOR_EACH_CASE (rng, WALKS) {
        for (size_t i = 0; i < COUNT(resources); i++) {
            for (size_t j = 0; j < resources[i]->field_count; j++) {
                const struct field *field = &resources[i]->fields[j];
                for (int way = 0; way < 2 && (field->traits & FIELD_SORTS); way++)
                    check_order(&rng, resources[i], (struct sort){field, way});
            }
        }
    }
}

static int open_store(UNUSED void **state)
{
    AUTO_ERROR struct error err = {0};
    assert_done(sample_open(&sample, test_folder(), DEVICES, &err), &err);
    every_row = json_object();
    for (size_t i = 0; i < COUNT(resources); i++) {
        json_t *rows = store_first_rows(sample.store, (struct selection){.resource = resources[i]},
                                        "", NULL, ALL_ROWS, &err);
        assert_true(json_array_size(rows) > 5);
        json_object_set_new(every_row, resources[i]->name, rows);
    }
    return 0;
}

static int close_store(UNUSED void **state)
{
    json_decref(every_row);
    sample_close(&sample);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY_TEST(a_filter_lists_and_counts_the_rows_that_match),
        PROPERTY_TEST(paging_meets_each_row_once_in_every_order_and_direction),
    };
    return cmocka_run_group_tests(tests, open_store, close_store);
}
