/* The few pages that a browser is shown while its person signs in. They load and run nothing. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#define PAGE_CONTENT_TYPE "text/html; charset=utf-8"

/* Every text may be anyone's. */
struct page {
    const char *title;
    const char *text;
    const char *next;      /* optional, as are the rest */
    const char *reference; /* of the enrollment */
    const char *step;
    int refresh_seconds;
};

/* The caller frees both results. */
char *page_render(const struct page *page);
char *page_of_error(const struct error *err, const char *reference, const char *step);

/* The names and values of the headers to send with any page, ended by a NULL name. */
extern const char *const page_headers[][2];

/* Adds the text with all that is special in HTML or XML escaped. */
void markup_add(struct buf *markup, const char *text);
