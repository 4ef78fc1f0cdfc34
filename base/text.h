/* Showing anyone's text safely, in columns. Every char * returned is the caller's to free. */
#pragma once

#include "base/buf.h"
#include "base/strlist.h"

#include <stdint.h>

/* Makes character widths work, whatever the environment's locale. Call it first in main. */
void text_use_utf8(void);

/* Decodes the character at *text and steps past it. An invalid byte gives -1 and is stepped past
 * alone. */
int32_t text_next(const char **text);
void text_add_character(struct buf *buf, int32_t character);

/* True for what can steer a terminal or reorder or hide text: controls, bidi and other format
 * characters, line separators, private and unassigned code points. */
bool text_is_unsafe(int32_t character);

/* The one sanitiser. Unsafe characters and invalid bytes come out spelled (\x1b, \u202e), so that
 * a trick is seen and not merely disarmed. Sanitising twice changes nothing more. */
char *text_safe(const char *text);

bool text_is_utf8(const char *text);

/* Valid UTF-8: each invalid byte becomes U+FFFD. */
char *text_repair(const char *text);

/* Terminal columns that sanitised text takes. */
int text_width(const char *safe);

/* Bytes in the longest prefix of sanitised text that fits the columns. */
size_t text_prefix(const char *safe, int columns);

/* Sanitises, and cuts with an ellipsis to fit the columns. */
char *text_fit(const char *text, int columns);

/* Sanitises, and adds lines that fit the columns, broken at spaces where there are any. */
void text_wrap(struct strlist *lines, const char *text, int columns);

/* 12408 as "12,408". */
char *text_count(int64_t number);

/* 1536000 as "1.5 MB". Never more than six columns. */
char *text_bytes(int64_t bytes);

/* "s" unless the count is one. */
const char *text_plural(int64_t count);

/* A whole decimal number and nothing else. */
bool text_to_number(const char *text, int64_t *number);

/* Puts the second of each pair in place of the first, in one pass. */
char *text_fill(const char *text, const char *const pairs[][2], size_t count);

bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
