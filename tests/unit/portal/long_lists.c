/* The ways of finding a page that only thousands of matches call for. */
#include "api/model/filter.h"
#include "base/json.h"
#include "portal/query/list.h"
#include "tests/support/sample.h"
#include "tests/support/test.h"

enum {
    DEVICES = 12000,
    PAGE = 20,
    MANY = 3000,
};

static struct sample sample;

/* In a transaction of its own, since a reader's has a time limit. */
static json_t *page(struct store *store, const struct filter *filter, struct page_request request)
{
    AUTO_ERROR struct error err = {0};
    const int64_t now = store_now(sample.store);
    assert_done(store_begin(store, &err), &err);
    store_set_now(store, now);
    json_t *result =
        store_page(store, &(struct selection){&devices_resource, .filter = filter}, &request, &err);
    store_rollback(store);
    assert_done(result, &err);
    return result;
}

/* The sample's own store is a writer, whose walks never give way. */
static void check(struct store *store, const char *text, const char *sort)
{
    AUTO_ERROR struct error err = {0};
    AUTO_FILTER struct filter filter = {0};
    struct page_request request = {.limit = DEVICES};
    assert_done(filter_parse(&filter, &devices_resource, text, store_now(store), &err) &&
                    sort_parse(&devices_resource, sort, &request.sort, &err),
                &err);
    AUTO_JSON json_t *whole = page(sample.store, &filter, request);
    const json_t *all = json_object_get(whole, "rows");
    assert_in_range(json_array_size(all), MANY, DEVICES - MANY);

    request.limit = PAGE;
    AUTO_JSON json_t *first = page(store, &filter, request);
    request.place = PAGE_BEFORE;
    request.at = json_text(first, "next");
    AUTO_JSON json_t *before_its_last = page(store, &filter, request);
    request.place = PAGE_LAST;
    AUTO_JSON json_t *last = page(store, &filter, request);
    const struct {
        const json_t *page;
        size_t from, count;
    } parts[] = {{first, 0, PAGE},
                 {before_its_last, 0, PAGE - 1},
                 {last, json_array_size(all) - PAGE, PAGE}};
    for (size_t i = 0; i < COUNT(parts); i++) {
        const json_t *rows = json_object_get(parts[i].page, "rows");
        assert_int_equal(json_array_size(rows), parts[i].count);
        for (size_t row = 0; row < parts[i].count; row++)
            assert_true(
                json_equal(json_array_get(rows, row), json_array_get(all, parts[i].from + row)));
    }
}

static void matches_that_lie_far_down_the_order_give_the_same_pages(UNUSED void **state)
{
    AUTO_ERROR struct error err = {0};
    assert_done(sample_open(&sample, test_folder(), DEVICES, &err), &err);
    struct store *reader = store_open(sample.portal.store_path, STORE_READ, &err);
    assert_done(reader, &err);
    static const char *const cases[][2] = {
        {"macos", "model"}, {"macos", "-serial"}, {"macos", "status"}, {"macbook !air", "-serial"}};
    for (size_t i = 0; i < COUNT(cases); i++)
        check(reader, cases[i][0], cases[i][1]);
    store_close(reader);
    sample_close(&sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_that_lie_far_down_the_order_give_the_same_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
