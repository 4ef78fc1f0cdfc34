/* The filter language, and what the client makes of a filter for the portal. */
#include "tests/fuzz/fuzz.h"

#include "api/model/filter.h"
#include "base/clock.h"
#include "base/fold.h"
#include "base/text.h"

#include <string.h>

/* Nothing is dated before 1970, or after 9999. */
static int64_t clamped(int64_t time)
{
    return LESSER(GREATER(time, 1), LAST_TIME);
}

static void require_same(const struct term *typed, const struct term *sent)
{
    REQUIRE(typed->field == sent->field && typed->negated == sent->negated);
    if (typed->field && typed->field->kind == FIELD_TIME) {
        REQUIRE(clamped(typed->low) == clamped(sent->low));
        REQUIRE(clamped(typed->high) == clamped(sent->high));
        return;
    }
    REQUIRE(typed->low == sent->low && typed->high == sent->high);
    REQUIRE(typed->exact == sent->exact && typed->values.count == sent->values.count);
    for (size_t i = 0; i < typed->values.count; i++)
        REQUIRE(text_equal(typed->values.items[i], sent->values.items[i]));
}

static void the_portal_reads_what_was_typed(const struct resource *resource, const char *text)
{
    AUTO_ERROR struct error err = {0};
    AUTO_FILTER struct filter typed = {0};
    if (!fuzz_outcome(filter_parse(&typed, resource, text, FUZZ_NOW, &err), &err))
        return;
    REQUIRE(typed.count <= FILTER_MAX_TERMS);
    for (size_t i = 0; i < typed.count; i++) {
        AUTO_FILTER struct filter sent = {0};
        REQUIRE(filter_parse(&sent, resource, typed.terms[i].portable, FUZZ_NOW, &err));
        REQUIRE(sent.count == 1);
        require_same(&typed.terms[i], sent.terms);
    }
}

static void a_quoted_value_is_one_term(const char *value)
{
    AUTO_ERROR struct error err = {0};
    AUTO_FILTER struct filter filter = {0};
    AUTO_FREE char *term = filter_exact("name", value);
    AUTO_FREE char *folded = fold(value);
    if (!*folded || strlen(term) > FILTER_MAX_BYTES)
        return;
    REQUIRE(filter_parse(&filter, &devices_resource, term, FUZZ_NOW, &err));
    REQUIRE(filter.count == 1 && filter.terms->values.count == 1);
    REQUIRE(text_equal(filter.terms->values.items[0], folded));
}

void fuzz(struct piece input)
{
    AUTO_ERROR struct error err = {0};
    struct sort sort;
    the_portal_reads_what_was_typed(&devices_resource, input.bytes);
    the_portal_reads_what_was_typed(&events_resource, input.bytes);
    a_quoted_value_is_one_term(input.bytes);
    fuzz_outcome(sort_parse(&devices_resource, input.bytes, &sort, &err), &err);
    AUTO_FREE char *searched = filter_for_portal(&matches_resource, input.bytes, &err);
    fuzz_outcome(searched, &err);
}
