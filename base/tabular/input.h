/* A text file of any size, read a piece at a time: plain or gzip, UTF-8 or (with its byte order
 * mark) UTF-16. What comes out is UTF-8 without the mark. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum {
    INPUT_RECORD_MAX_BYTES = 1 << 20, /* of a line, a row or an object */
    /* A gzip file may unpack to this much, and beyond it to that many times what has been read.
     * A bill shrinks some thirty times, and only endlessly repeated text nears a thousand. */
    INPUT_FREE_UNPACKED_BYTES = 16 << 20,
    INPUT_MOST_RATIO = 400,
};

/* In place of the ratio, since zlib cannot say how much it has read of a pipe. */
#define INPUT_MOST_PIPED_UNPACKED_BYTES (INT64_C(4) << 30)

struct input;

struct piece {
    const char *bytes; /* not terminated */
    size_t length;
};

/* "-" is standard input. */
struct input *input_open(const char *path, struct error *err);
void input_close(struct input *input);

/* The path, or "standard input". */
const char *input_name(const struct input *input);

/* Shows what comes next: at least `wanted` bytes, unless the file ends sooner. They stay valid
 * until the next peek. */
bool input_peek(struct input *input, size_t wanted, struct piece *next, struct error *err);

/* Steps past bytes that a peek has shown. */
void input_skip(struct input *input, size_t length);

/* Bytes of the file itself: how many were read, and how many there are (0 for a pipe). */
int64_t input_position(const struct input *input);
int64_t input_size(const struct input *input);

/* The whole of a file that a person may have saved in an editor, up to FILE_MAX_BYTES. The caller
 * frees the result. */
char *input_read_text(const char *path, struct error *err);
