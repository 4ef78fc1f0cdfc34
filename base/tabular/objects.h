/* A file of JSON objects, one to a line or in one array, read one object at a time. Bare numbers
 * come out as strings, exactly as written, since jansson would round them to doubles. */
#pragma once

#include "base/json.h"
#include "base/tabular/records.h"

/* Set `input` and zero the rest. */
struct objects {
    struct input *input;
    int64_t line; /* on which the latest object starts */
    int64_t lines_done;
    bool in_array;
};

/* True if the text starts as such a file does. */
bool objects_start(struct piece text);

/* The caller owns *object. */
enum next_record objects_next(struct objects *objects, json_t **object, struct error *err);

/* Puts "FILE, line N: " before the error's cause, and returns false. */
bool objects_blame(const struct objects *objects, struct error *err);

/* One value on its own, with the same care for numbers. It may be Python's spelling of it, as in
 * [{'amount': -1.5, 'id': None}]. NULL if it is neither. */
json_t *objects_parse(const char *text);
