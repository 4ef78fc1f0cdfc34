/* Reading and writing jansson values without a check at every step. */
#pragma once

#include "base/strlist.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#define AUTO_JSON AUTO(json_release)

/* Drops the reference in *value and sets it to NULL. */
void json_release(json_t **value);

/* Puts a new reference to value, which may be NULL, in *slot. */
void json_keep(json_t **slot, json_t *value);

/* A member that is missing or of another type reads as "", 0 or false. So does a NULL object. */
const char *json_text(const json_t *object, const char *key);
int64_t json_number(const json_t *object, const char *key);
int64_t json_time(const json_t *object, const char *key);
bool json_flag(const json_t *object, const char *key);

/* Invalid UTF-8 is repaired. NULL text, or a time of 0, gives JSON null. */
json_t *json_from_text(const char *text);
json_t *json_from_time(int64_t time);
json_t *json_from_texts(const struct strlist *texts);

/* Sets a member to text. NULL leaves the object alone, and for json_set_nonempty so does "". */
void json_set_text(json_t *object, const char *key, const char *text);
void json_set_nonempty(json_t *object, const char *key, const char *text);

/* Compact, as sent and stored. The caller frees the result. */
char *json_encode(const json_t *value);

/* For standard output: the same value, with all that could steer a terminal escaped. */
char *json_encode_safe(const json_t *value, bool indented);

/* Any value as plain text: a list as "a, b", an object as "key=value key=value", null as "". */
char *json_display(const json_t *value);
