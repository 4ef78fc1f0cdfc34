#include "tests/support/property.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

static int cases_begun;
static int64_t seed;

/* Also for a sanitizer's report, after which no teardown runs. */
static void print_seed(void)
{
    if (cases_begun)
        print_error("The seed was %" PRId64 ". Repeat it with TEST_SEED=%" PRId64 ".\n", seed,
                    seed);
    cases_begun = 0;
}

bool property_next(struct rng *rng, int count)
{
    const char *chosen = getenv("TEST_SEED");
    int64_t first = 1;
    assert_true(!chosen || text_to_number(chosen, &first));
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_set_death_callback(print_seed);
#endif
    seed = first + cases_begun;
    *rng = (struct rng){(uint64_t)seed};
    cases_begun = cases_begun == count ? 0 : cases_begun + 1;
    return cases_begun > 0;
}

int property_teardown(UNUSED void **state)
{
    print_seed();
    return 0;
}
