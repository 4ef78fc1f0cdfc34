/* The steps of one run of the model test: chosen from a seed, or read from text. */
#pragma once

#include "base/error.h"
#include "tests/support/model/model.h"

#include <stdint.h>

#define AUTO_PLAN AUTO(model_plan_free)

struct plan {
    struct step *steps;
    size_t count;
};

/* The same seed gives the same steps, and a longer plan begins with the shorter one. */
struct plan plan_from_seed(uint64_t seed, size_t count);

/* Reads words such as "hold:2:hurried partition:ephemeral write:0:lasting". A number is a laptop.
 */
bool plan_from_text(struct plan *plan, const char *text, struct error *err);

/* The first `count` steps in that form. The caller frees the result. */
char *plan_to_text(const struct plan *plan, size_t count);
void model_plan_free(struct plan *plan);

const char *plan_step_name(enum step_kind kind);
const char *plan_vm_name(size_t vm);
