#include "base/net/page.h"

#include "base/text.h"

#include <ctype.h>

/* The policy names the style by its hash; a test keeps the two in step. */
#define STYLE                                                                                      \
    "body{font:1.1rem/1.5 system-ui,sans-serif;max-width:36rem;margin:4rem auto;padding:0 1rem}"
#define STYLE_HASH "sha256-8+7Yrz4PbrPTekSBlmqckUe/nfUJprUX3DSoW5iqaLo="

const char *const page_headers[][2] = {
    {"Content-Security-Policy", "default-src 'none'; style-src '" STYLE_HASH "'; base-uri 'none'; "
                                "form-action 'none'; frame-ancestors 'none'"},
    {"Referrer-Policy", "no-referrer"}, /* the address holds codes */
    {NULL, NULL},
};

void markup_add(struct buf *markup, const char *text)
{
    static const char *const entities[128] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;"};
    for (; *text; text++) {
        const unsigned char byte = (unsigned char)*text;
        if (byte < COUNT(entities) && entities[byte])
            buf_add(markup, entities[byte]);
        else
            buf_add_char(markup, *text);
    }
}

static void add_element(struct buf *html, const char *tag, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    AUTO_FREE char *safe = text_safe(text);
    buf_printf(html, "<%s>%s", tag, label);
    markup_add(html, safe);
    buf_printf(html, "</%s>\n", tag);
}

char *page_render(const struct page *page)
{
    struct buf html = {0};
    buf_add(&html, "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                   "<meta name=\"viewport\" content=\"width=device-width\">\n"
                   "<meta name=\"color-scheme\" content=\"light dark\">\n"
                   "<style>" STYLE "</style>\n");
    if (page->refresh_seconds)
        buf_printf(&html, "<meta http-equiv=\"refresh\" content=\"%d\">\n", page->refresh_seconds);
    add_element(&html, "title", "", page->title);
    add_element(&html, "h1", "", page->title);
    add_element(&html, "p", "", page->text);
    add_element(&html, "p", "", page->next);
    add_element(&html, "p", "Step: ", page->step);
    add_element(&html, "p", "Reference: ", page->reference);
    buf_add(&html, "</html>");
    return buf_take(&html);
}

char *page_of_error(const struct error *err, const char *reference, const char *step)
{
    AUTO_FREE char *text = xasprintf("%s.", err->cause);
    text[0] = (char)toupper((unsigned char)text[0]);
    return page_render(&(struct page){"This did not enroll your laptop", text, err->next, reference,
                                      .step = step});
}
