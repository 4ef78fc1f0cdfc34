#include "base/buf.h"

#include <stdlib.h>
#include <string.h>

void buf_add_bytes(struct buf *buf, const char *bytes, size_t length)
{
    if (!buf->data || buf->length + length >= buf->capacity) {
        buf->capacity = GREATER(2 * (buf->length + length), 256);
        buf->data = xreallocarray(buf->data, buf->capacity, 1);
    }
    memcpy(buf->data + buf->length, bytes, length);
    buf->length += length;
    buf->data[buf->length] = '\0';
}

void buf_add(struct buf *buf, const char *text)
{
    buf_add_bytes(buf, text, strlen(text));
}

void buf_add_char(struct buf *buf, char c)
{
    if (buf->length + 1 >= buf->capacity) {
        buf_add_bytes(buf, &c, 1);
        return;
    }
    buf->data[buf->length++] = c;
    buf->data[buf->length] = '\0';
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    buf_add(buf, text);
}

void buf_join(struct buf *buf, const char *separator, const char *text)
{
    if (buf->length)
        buf_add(buf, separator);
    buf_add(buf, text);
}

const char *buf_text(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}

void buf_truncate(struct buf *buf, size_t length)
{
    if (length >= buf->length)
        return;
    buf->length = length;
    buf->data[length] = '\0';
}

void buf_drop_front(struct buf *buf, size_t length)
{
    if (length == 0)
        return;
    buf->length -= length;
    memmove(buf->data, buf->data + length, buf->length + 1);
}

char *buf_take(struct buf *buf)
{
    char *text = buf->data ? buf->data : xstrdup("");
    *buf = (struct buf){0};
    return text;
}

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){0};
}
