/* What the libFuzzer targets share. A target is NAME.c, with its first inputs in NAME.seeds. */
#pragma once

#include "base/alloc.h"
#include "base/error.h"
#include "base/tabular/input.h"

#include <stdbool.h>

/* 2026-03-30T12:00:00Z, the day after the clocks went forward in the targets' zone. */
#define FUZZ_NOW INT64_C(1774872000000)

/* A promise that holds for every input. */
#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : fatal("%s:%d: broken: %s", __FILE__, __LINE__, #condition))

/* Each target has this. A zero follows the bytes, so they also serve as a string. */
void fuzz(struct piece input);

/* The path of a file that holds the bytes until the next call. */
const char *fuzz_file(struct piece content);

/* A private folder that is removed when the target exits. */
const char *fuzz_folder(void);

/* Passes `done` on. It requires an error with a cause after a failure, and clears that. */
bool fuzz_outcome(bool done, struct error *err);

bool is_utf8(const char *text);
