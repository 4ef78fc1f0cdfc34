/* Amounts, held against OpenSSL's big numbers and against each way of writing them. */
#include "base/buf.h"
#include "base/tabular/notation.h"
#include "base/text.h"
#include "tests/support/property.h"

#include <openssl/bn.h>
#include <stdlib.h>
#include <string.h>

enum {
    CASES = 3000
};

/* Zeros, fives and nines are where carrying and rounding go wrong. */
static char *any_amount(struct rng *rng, size_t most_whole_digits)
{
    static const char *const alphabets[] = {"0123456789", "09", "9", "0005", "459"};
    char whole[19];
    char places[13];
    rng_spell(rng, ONE_OF(rng, alphabets), whole, 2 + rng_index(rng, most_whole_digits));
    rng_spell(rng, ONE_OF(rng, alphabets), places, sizeof places);
    return xasprintf("%s%s.%s", rng_chance(rng, 50) ? "-" : "", whole, places);
}

static decimal parsed(const char *text)
{
    decimal value = 0;
    if (!decimal_parse(text, &value))
        fail_msg("%s was refused", text);
    return value;
}

static void assert_same(decimal actual, decimal expected)
{
    assert_string_equal(decimal_exact(actual).text, decimal_exact(expected).text);
}

static void big_release(BIGNUM **number)
{
    BN_free(*number);
}

/* In units of the twelfth place, for text that has all twelve. */
static BIGNUM *big(const char *text)
{
    AUTO_FREE char *digits = text_fill(text, (const char *const[][2]){{".", ""}, {",", ""}}, 2);
    BIGNUM *number = NULL;
    assert_int_equal(BN_dec2bn(&number, digits), strlen(digits));
    return number;
}

static void assert_big(decimal actual, const BIGNUM *expected)
{
    AUTO(big_release) BIGNUM *shown = big(decimal_shown(actual, 12).text);
    assert_int_equal(BN_cmp(shown, expected), 0);
}

static void sums_and_products_are_those_of_big_numbers(UNUSED void **state)
{
    BN_CTX *scratch = BN_CTX_new();
    FOR_EACH_CASE (rng, CASES) {
        AUTO_FREE char *amount = any_amount(&rng, 15);
        AUTO_FREE char *rate = any_amount(&rng, 7);
        AUTO(big_release) BIGNUM *a = big(amount), *b = big(rate), *result = BN_new();
        BN_add(result, a, b);
        assert_big(parsed(amount) + parsed(rate), result);
        BN_mul(result, a, b, scratch);
        BN_div_word(result, 1000000);
        BN_div_word(result, 1000000);
        assert_big(decimal_times(parsed(amount), parsed(rate)), result);
    }
    BN_CTX_free(scratch);
}

static void an_amount_is_the_same_however_it_is_written(UNUSED void **state)
{
    static const char *const styles[][2][2] = {{{",", ","}, {".", "."}},
                                               {{",", "."}, {".", ","}},
                                               {{",", "\u202f"}, {".", ","}},
                                               {{",", "'"}, {".", "."}}};
    FOR_EACH_CASE (rng, CASES) {
        AUTO_ERROR struct error err = {0};
        AUTO_FREE char *text = any_amount(&rng, 18);
        const decimal value = parsed(text);
        assert_same(parsed(decimal_exact(value).text), value);

        AUTO_FREE char *digits = text_fill(text, (const char *const[][2]){{".", ""}}, 1);
        AUTO_FREE char *scientific = xasprintf("%se-12", digits);
        assert_same(parsed(scientific), value);

        const size_t style = rng_index(&rng, COUNT(styles));
        AUTO_FREE char *local = text_fill(decimal_shown(value, 12).text, styles[style], 2);
        decimal read = 0;
        assert_done(notation_number(&(struct notation){0}, local, &read, &err), &err);
        assert_same(read, value);
    }
}

static void rounding_goes_to_the_nearest_and_from_half_away_from_zero(UNUSED void **state)
{
    FOR_EACH_CASE (rng, CASES) {
        AUTO_FREE char *text = any_amount(&rng, 18);
        const int places = (int)rng_index(&rng, 13);
        AUTO_FREE char *last_place = xasprintf("1e-%d", places);
        const decimal step = parsed(last_place);
        const decimal value = parsed(text);
        const decimal rounded = decimal_round(value, places);
        const decimal twice_the_gap = 2 * decimal_abs(rounded - value);
        assert_true(rounded % step == 0 && twice_the_gap <= step);
        assert_true(twice_the_gap < step || decimal_abs(rounded) > decimal_abs(value));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY_TEST(sums_and_products_are_those_of_big_numbers),
        PROPERTY_TEST(an_amount_is_the_same_however_it_is_written),
        PROPERTY_TEST(rounding_goes_to_the_nearest_and_from_half_away_from_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
