/* Tests that try many made-up cases, each from a seed of its own. A failure prints the seed, and
 * TEST_SEED=N starts from that one in place of 1. */
#pragma once

#include "demo/rng.h"
#include "tests/support/test.h"

#define PROPERTY_TEST(test) cmocka_unit_test_teardown(test, property_teardown)

/* Runs the statement once for each case, with its rng. */
#define FOR_EACH_CASE(rng, count) for (struct rng rng = {0}; property_next(&(rng), count);)

#define ONE_OF(rng, array) ((array)[rng_index(rng, COUNT(array))])

bool property_next(struct rng *rng, int count);
int property_teardown(void **state);
