/* Gives each distinct text a number, from 0 in the order met. Zero-initialised means empty. */
#pragma once

#include "base/buf.h"

#include <stdint.h>

#define AUTO_NAMES AUTO(names_free)

struct names {
    struct buf texts;
    size_t *starts;
    int count;
    struct name_slot *slots; /* a hash table */
    size_t slot_count;
};

int names_add(struct names *names, const char *text);

/* -1 if it was never added. */
int names_find(const struct names *names, const char *text);

/* Valid until the next addition. */
const char *names_text(const struct names *names, int number);
void names_free(struct names *names);

/* Makes room in an array for that index, with the new elements zeroed. */
void *array_reach(void *array, size_t *capacity, size_t index, size_t size);

/* The hash that the table uses. It is fast, and not for secrets. */
uint32_t name_hash(const char *text);
