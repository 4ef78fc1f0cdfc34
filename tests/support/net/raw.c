#include "tests/support/net/raw.h"

#include "tests/support/net/socket.h"

#include <string.h>

struct raw raw_open(const struct caller *caller)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_load_verify_file(context, caller->site->ca_path);
    if (caller->cert_path) {
        SSL_CTX_use_certificate_file(context, caller->cert_path, SSL_FILETYPE_PEM);
        SSL_CTX_use_PrivateKey_file(context, caller->key_path, SSL_FILETYPE_PEM);
    }
    const struct raw raw = {.ssl = SSL_new(context)};
    SSL_CTX_free(context);
    BIO *socket = BIO_new_socket(socket_connect(caller->site->port), BIO_CLOSE);
    SSL_set_bio(raw.ssl, socket, socket);
    assert_int_equal(SSL_connect(raw.ssl), 1);
    return raw;
}

bool raw_send(struct raw *raw, const char *text)
{
    return SSL_write(raw->ssl, text, (int)strlen(text)) > 0;
}

const char *raw_read(struct raw *raw, const char *until)
{
    const int64_t began = clock_steady();
    while (!until || !strstr(buf_text(&raw->received), until)) {
        char bytes[4096];
        const int count = SSL_read(raw->ssl, bytes, sizeof bytes);
        if (clock_steady() - began >= WAIT_TIMEOUT - SECOND)
            fail_msg("the portal sent only this in time:\n%s", buf_text(&raw->received));
        if (count <= 0)
            break;
        buf_add_bytes(&raw->received, bytes, (size_t)count);
    }
    if (until)
        assert_contains(buf_text(&raw->received), until);
    return buf_text(&raw->received);
}

void raw_close(struct raw *raw)
{
    SSL_free(raw->ssl);
    buf_free(&raw->received);
    raw->ssl = NULL;
}

const char *raw_request(const struct caller *caller, const char *method_and_path,
                        const char *headers, const char *body)
{
    AUTO_RAW struct raw raw = raw_open(caller);
    AUTO_FREE char *request = xasprintf("%s HTTP/1.1\r\nHost: portal\r\nConnection: close\r\n"
                                        "Content-Length: %zu\r\n%s\r\n%s",
                                        method_and_path, strlen(body), headers, body);
    assert_true(raw_send(&raw, request));
    return site_text(caller->site, "%s", raw_read(&raw, NULL));
}
