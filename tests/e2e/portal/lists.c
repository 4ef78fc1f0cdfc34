/* The filter language and cursor paging, as the portal's store carries them out. */
#include "tests/support/seed.h"

struct search {
    const char *filter;
    const char *found;
};

static void check_searches(struct site *site, const char *collection, const char *field,
                           const struct search *searches)
{
    for (; searches->filter; searches++) {
        const json_t *rows = call_rows(site->admin, collection, searches->filter);
        assert_string_equal(
            site_text(site, "%s: %s", searches->filter, rows_column(site, rows, field)),
            site_text(site, "%s: %s", searches->filter, searches->found));
        assert_int_equal(call_count(site->admin, collection, searches->filter),
                         json_array_size(rows));
    }
}

static void seed_fleet(struct site *site)
{
    seed_user(site, "maria@example.com", "Μαρία Παπαδοπούλου", NULL);
    seed_user(site, "jose@example.com", "José Núñez", NULL);
    seed_user(site, "wei@example.com", "王小明", NULL);
    seed_device(site, "maria@example.com", "a-mbp", "C02XK1JHJG");
    device_change(site->admin, seed_device(site, "jose@example.com", "b-air", NULL), "hold");
    device_change(site->admin, seed_device(site, "wei@example.com", "c-x1", NULL), "revoke");
    seed_device(site, "wei@example.com", "d-100%\"*'", NULL);
}

static void devices_are_found_whatever_the_case_accents_or_form(void **state)
{
    static const struct search searches[] = {
        {"παπαδοπουλου", "a-mbp"},
        {"ΔΟΠΟΎΛ", "a-mbp"},
        {"nunez", "b-air"},
        {"Jose\u0301 Nu\u0301n", "b-air"},
        {"王小明", "c-x1 d-100%\"*'"},
        {"明 c-", "c-x1"},
        {"c02xk1jhjg", "a-mbp"},
        {"\"jose nunez\"", "b-air"},
        {"\"nunez jose\"", ""},
        {"owner:maria,jose", "a-mbp b-air"},
        {"name:maria", ""},
        {"!wei !nunez", "a-mbp"},
        {"status:held", "b-air"},
        {"status:h,r", "b-air c-x1"},
        {"!status:revoked !owner:wei", "a-mbp b-air"},
        {"seen:>7d", ""},
        {"seen:<1h a-mbp", "a-mbp"},
        {"cert:<2h", ""},
        {"cert:>23h b-air", "b-air"},
        {"blocked:<1h", "b-air c-x1"},
        {"blocked:>1h", ""},
        {"enrolled:<2020-01-01", ""},
        {0},
    };
    seed_fleet(*state);
    check_searches(*state, "devices", "name", searches);
}

static void events_are_found_by_the_start_of_a_word(void **state)
{
    static const struct search searches[] = {
        {"ΠΑΠΑΔΟ", "maria@example.com"},
        {"δοπουλου", ""},
        {"Nu\u0301n\u0303ez", "jose@example.com"},
        {"王小", "wei@example.com"},
        {"type:device.rev", "c-x1"},
        {"type:device.held,device.revoked", "b-air c-x1"},
        {"type:user.added !jose !target:wei", "maria@example.com"},
        {"\"device held\"", "b-air"},
        {"\"held device\"", ""},
        {"seq:1", "portal"},
        {"seq:3..4", "maria@example.com jose@example.com"},
        {"time:>1h", ""},
        {"time:<1h seq:<2", "portal"},
        {0},
    };
    seed_fleet(*state);
    check_searches(*state, "events", "target", searches);
}

static void the_syntax_of_sql_and_of_the_index_is_only_text(void **state)
{
    static const struct search nothing[] = {
        {"\"' OR 1=1 --\"", ""},
        {"\"'; DROP TABLE devices; --\"", ""},
        {"NEAR(maria,jose)", ""},
        {"\"maria OR jose\"", ""},
        {"\"maria\\\" OR \\\"jose\"", ""},
        {"\"text:maria\"", ""},
        {"m%z", ""},
        {"m_ria", ""},
        {"^^^", ""},
        {"(((", ""},
        {"\\", ""},
        {"\xff\xfe", ""},
        {0},
    };
    static const struct search literal[] = {
        {"%", "d-100%\"*'"},
        {"*", "d-100%\"*'"},
        {"\"0%\\\"*'\"", "d-100%\"*'"},
        {0},
    };
    struct site *site = *state;
    seed_fleet(site);
    check_searches(site, "devices", "name", nothing);
    check_searches(site, "events", "target", nothing);
    check_searches(site, "devices", "name", literal);
    assert_refused(site->admin, "/v1/devices?q=colour:red", NULL, "bad_filter", "no field");
    assert_refused(site->admin, "/v1/events?q=actor:", NULL, "bad_filter", "needs a value");
}

static const char *names_of(struct site *site, const json_t *page)
{
    return rows_column(site, json_object_get(page, "rows"), "name");
}

/* Seven people in two teams, so that every page boundary falls inside a tie. */
static void seed_teams(struct site *site)
{
    for (const char *const *name = WORDS("a", "b", "c", "d", "e", "f", "g"); *name; name++)
        seed_user(site, site_text(site, "%s@example.com", *name), *name,
                  **name % 2 ? "blue" : "red");
}

static const char *walk(struct site *site, const char *sort, bool backwards)
{
    AUTO_BUF struct buf pages = {0};
    for (const char *place = backwards ? "&from=end" : ""; pages.length < 100;) {
        const json_t *page = call_get(site->admin, "/v1/users?limit=3&sort=%s%s", sort, place);
        const char *cursor = json_text(page, backwards ? "previous" : "next");
        buf_join(&pages, " | ", names_of(site, page));
        if (!*cursor)
            break;
        place = site_text(site, "&%s=%s", backwards ? "before" : "after", cursor);
    }
    return site_text(site, "%s", buf_text(&pages));
}

static void paging_meets_each_row_once_in_both_directions_despite_ties(void **state)
{
    struct site *site = *state;
    seed_teams(site);
    assert_string_equal(walk(site, "team", false), "a c e | g b d | f");
    assert_string_equal(walk(site, "team", true), "b d f | c e g | a");
    assert_string_equal(walk(site, "-team", false), "f d b | g e c | a");
    assert_string_equal(walk(site, "-team", true), "e c a | d b g | f");
    assert_string_equal(walk(site, "added", false), "a b c | d e f | g");
}

static void a_cursor_keeps_its_place_when_rows_arrive_before_it(void **state)
{
    struct site *site = *state;
    seed_teams(site);
    const char *next = json_text(call_get(site->admin, "/v1/users?limit=3"), "next");
    seed_user(site, "aa@example.com", "aa", NULL);
    assert_string_equal(names_of(site, call_get(site->admin, "/v1/users?limit=3&after=%s", next)),
                        "d e f");
    assert_refused(site->admin, site_text(site, "/v1/users?sort=team&after=%s", next), NULL,
                   "bad_request", "the cursor is not from this list in this order");
    assert_refused(site->admin, "/v1/users?after=junk", NULL, "bad_request", "the cursor");
}

static void around_centres_on_a_row_and_says_where_a_filtered_one_was(void **state)
{
    struct site *site = *state;
    seed_teams(site);
    const json_t *page = call_get(site->admin, "/v1/users?limit=3&sort=team&around=g@example.com");
    assert_string_equal(names_of(site, page), "e g b");
    assert_null(json_object_get(page, "anchor"));
    page = call_get(site->admin, "/v1/users?sort=team&before=%s", json_text(page, "previous"));
    assert_string_equal(names_of(site, page), "a c");

    page = call_get(site->admin, "/v1/users?limit=5&q=team:blue&around=d@example.com");
    assert_string_equal(names_of(site, page), "a c e g");
    assert_int_equal(json_number(json_object_get(page, "anchor"), "index"), 2);
}

/* A start that few words have, that many have, and that many events have each go their own way. */
static void every_way_of_searching_finds_what_trying_each_row_would(void **state)
{
    struct site *site = *state;
    seed_events(site, "p", 120);
    seed_devices(site, "zq", 3);
    static const struct {
        const char *collection, *filter;
        int64_t count;
    } searches[] = {
        {"events", "type:user.added 0", 121},
        {"events", "p-0", 100},
        {"events", "p-05", 10},
        {"events", "p-11", 10},
        {"events", "p-119", 1},
        {"events", "p-12", 0},
        {"events", "q-0", 0},
        {"events", "type:user.added !p-0", 21},
        {"events", "!user !enroll !dev", 2},
        {"events", "target:p-01,p-10", 20},
        {"events", "user:=p-007@example.com", 1},
        {"events", "user:=p-007@example.co", 0},
        {"events", "time:<1h p-0", 100},
        {"users", "zq", 1},
        {"users", "qz", 0},
        {"users", "-1", 20},
        {"users", "om", 121},
        {"users", "z", 1},
        {"devices", "zq !name:01", 2},
    };
    for (size_t i = 0; i < COUNT(searches); i++) {
        const int64_t listed = (int64_t)json_array_size(
            call_rows(site->admin, searches[i].collection, searches[i].filter));
        const int64_t counted = call_count(site->admin, searches[i].collection, searches[i].filter);
        if (listed != counted || listed != searches[i].count)
            fail_msg("%s: %d listed, %d counted", searches[i].filter, (int)listed, (int)counted);
    }
    assert_int_equal(
        json_number(call_get(site->admin, "/v1/events/count?q=p-0&most=7"), "matching"), 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(devices_are_found_whatever_the_case_accents_or_form),
        SITE_TEST(events_are_found_by_the_start_of_a_word),
        SITE_TEST(the_syntax_of_sql_and_of_the_index_is_only_text),
        SITE_TEST(paging_meets_each_row_once_in_both_directions_despite_ties),
        SITE_TEST(a_cursor_keeps_its_place_when_rows_arrive_before_it),
        SITE_TEST(every_way_of_searching_finds_what_trying_each_row_would),
        SITE_TEST(around_centres_on_a_row_and_says_where_a_filtered_one_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
