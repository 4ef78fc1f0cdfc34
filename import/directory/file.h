/* The people in a directory's CSV file, as Excel, Entra ID and Google Workspace save it. */
#pragma once

#include "base/error.h"
#include "base/json.h"

enum {
    DIRECTORY_FIELD_MAX_BYTES = 200,
    DIRECTORY_MOST_PEOPLE = 500000, /* they are all held in memory */
};

/* Beside the email, ended by NULL. */
extern const char *const directory_fields[];

struct directory {
    /* By normalised email, in the file's order: {line} and those fields that the file gives. */
    json_t *people;
    int64_t disabled; /* accounts that the file marks so, which are not among the people */
    char *columns;    /* the headers that were read, for people to check */
};

/* "-" is standard input. An error names each bad line, up to a few. Call directory_free whatever
 * the result. */
bool directory_read(struct directory *directory, const char *path, struct error *err);
void directory_free(struct directory *directory);
