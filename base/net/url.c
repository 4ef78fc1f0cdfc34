#include "base/net/url.h"

#include "base/text.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <string.h>

char *url_escape(const char *text)
{
    char *escaped = curl_easy_escape(NULL, text, 0);
    if (!escaped)
        fatal("out of memory");
    char *copy = xstrdup(escaped);
    curl_free(escaped);
    return copy;
}

/* "" for a part that the URL lacks, and for every part of text that is no URL. */
static char *url_part(const char *url, CURLUPart which)
{
    CURLU *parsed = curl_url();
    char *part = NULL;
    if (curl_url_set(parsed, CURLUPART_URL, url, CURLU_DEFAULT_SCHEME) == CURLUE_OK)
        curl_url_get(parsed, which, &part, 0);
    char *copy = xstrdup(part ? part : "");
    curl_free(part);
    curl_url_cleanup(parsed);
    return copy;
}

char *url_of_portal(const char *text, struct error *err)
{
    AUTO_FREE char *scheme = url_part(text, CURLUPART_SCHEME);
    AUTO_FREE char *host = url_part(text, CURLUPART_HOST);
    AUTO_FREE char *port = url_part(text, CURLUPART_PORT);
    AUTO_FREE char *path = url_part(text, CURLUPART_PATH);
    if (text_equal(scheme, "https") && *host && text_equal(path, "/") && !strpbrk(text, "@?#"))
        return xasprintf("https://%s%s%s", host, *port ? ":" : "", port);
    const char *after_password = strrchr(text, '@');
    error_set(err, ERROR_USAGE, "\"%s%s\" is not a portal's address", after_password ? "..." : "",
              after_password ? after_password : text);
    error_set_next(err, "Write it like https://portal.example.com:8443, with no path.");
    return NULL;
}

bool url_check_portal(const char *text, struct error *err)
{
    AUTO_FREE char *url = url_of_portal(text, err);
    return url != NULL;
}

uint16_t url_port(const char *url)
{
    AUTO_FREE char *text = url_part(url, CURLUPART_PORT);
    int64_t port = 0;
    return text_to_number(text, &port) ? (uint16_t)port : 443;
}

char *url_host(const char *url)
{
    return url_part(url, CURLUPART_HOST);
}

bool url_is_loopback(const char *url)
{
    AUTO_FREE char *host = url_part(url, CURLUPART_HOST);
    struct in_addr address;
    return text_equal(host, "localhost") || text_equal(host, "[::1]") ||
           (inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

bool url_is_protected(const char *url)
{
    for (const char *c = url; *c; c++)
        if (*c <= ' ' || *c > '~' || strchr("@#\\", *c))
            return false;
    AUTO_FREE char *host = url_part(url, CURLUPART_HOST);
    return *host && (text_starts_with(url, "https://") ||
                     (text_starts_with(url, "http://") && url_is_loopback(url)));
}

bool endpoint_parse(const char *text, struct endpoint *endpoint, struct error *err)
{
    const char *colon = strrchr(text, ':');
    const char *host = text;
    size_t length = colon ? (size_t)(colon - text) : 0;
    const bool bracketed = length >= 2 && text[0] == '[' && colon[-1] == ']';
    if (bracketed) {
        host++;
        length -= 2;
    }
    int64_t port = 0;
    if (length == 0 || length >= sizeof endpoint->host ||
        (!bracketed && memchr(host, ':', length)) || !text_to_number(colon + 1, &port) ||
        port > UINT16_MAX) {
        error_set(err, ERROR_USAGE, "\"%s\" is not an address with a port", text);
        return advise(err, "Write it like 127.0.0.1:8443 or [::1]:8443.");
    }
    *endpoint = (struct endpoint){.port = (uint16_t)port};
    memcpy(endpoint->host, host, length);
    return true;
}

char *endpoint_format(const struct endpoint *endpoint)
{
    return xasprintf(strchr(endpoint->host, ':') ? "[%s]:%u" : "%s:%u", endpoint->host,
                     (unsigned)endpoint->port);
}
