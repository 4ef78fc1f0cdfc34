/* A growing string. Zero-initialised means empty. */
#pragma once

#include "base/alloc.h"

#define AUTO_BUF AUTO(buf_free)

struct buf {
    char *data; /* NULL until something is added, then always terminated */
    size_t length;
    size_t capacity;
};

void buf_add(struct buf *buf, const char *text);
void buf_add_bytes(struct buf *buf, const char *bytes, size_t length);
void buf_add_char(struct buf *buf, char c);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF(2, 3);

/* Adds text, after the separator unless the buffer is empty. */
void buf_join(struct buf *buf, const char *separator, const char *text);

/* Never NULL; valid until the next change. */
const char *buf_text(const struct buf *buf);

void buf_truncate(struct buf *buf, size_t length);
void buf_drop_front(struct buf *buf, size_t length);

/* Hands the string, never NULL, to the caller and leaves the buffer empty. */
char *buf_take(struct buf *buf);
void buf_free(struct buf *buf);
