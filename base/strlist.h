/* A list that owns its strings. Zero-initialised means empty. */
#pragma once

#include "base/alloc.h"

#include <stdbool.h>

#define AUTO_STRLIST AUTO(strlist_free)

struct strlist {
    char **items; /* ends with NULL once anything was added, as argv does */
    size_t count;
};

/* strlist_add copies the string; strlist_own takes it. */
void strlist_add(struct strlist *list, const char *text);
void strlist_own(struct strlist *list, char *text);

/* Adds the pieces of text between any of the separators, leaving out empty ones. */
void strlist_split(struct strlist *list, const char *text, const char *separators);

bool strlist_has(const struct strlist *list, const char *text);

/* The caller frees the result. */
char *strlist_join(const struct strlist *list, const char *separator);
void strlist_free(struct strlist *list);
