/* Tests that try many made-up cases, each from a seed of its own. A failure prints the seed, and
 * TEST_SEED=N starts from that one in place of 1. */
#pragma once

#include "demo/dice.h"
#include "tests/support/test.h"

#define PROPERTY_TEST(test) cmocka_unit_test_teardown(test, property_teardown)

/* Runs the statement once for each case, with its dice. */
#define FOR_EACH_CASE(dice, count) for (struct dice dice = {0}; property_next(&(dice), count);)

#define ONE_OF(dice, array) ((array)[dice_index(dice, COUNT(array))])

bool property_next(struct dice *dice, int count);
int property_teardown(void **state);
