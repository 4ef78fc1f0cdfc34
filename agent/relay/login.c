#include "agent/relay/login.h"

#include "agent/process/fd.h"
#include "base/text.h"

#include <string.h>

#define NO_PRINCIPAL "Certificate does not contain an authorized principal"

/* What follows the first word, where * is any word. */
static const char *const shape[] = {"publickey", "for",          "*", "from", "*", "port",    "*",
                                    "ssh2:",     "ED25519-CERT", "*", "ID",   "*", "(serial", "*",
                                    "CA",        "ED25519",      "*"};

enum {
    ACCOUNT_WORD = 3,
    DEVICE_WORD = 12,
    SERIAL_WORD = 14,
};

static bool read_certificate(struct login *login, const char *account, const char *message)
{
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, message, " ");
    if (words.count != COUNT(shape) + 1 || strpbrk(message, "\r\n"))
        return false;
    for (size_t i = 0; i < COUNT(shape); i++)
        if (*shape[i] != '*' && !text_equal(words.items[i + 1], shape[i]))
            return false;
    char *serial = words.items[SERIAL_WORD];
    const size_t digits = strspn(serial, "0123456789");
    if (!text_equal(words.items[ACCOUNT_WORD], account) || !id_is_plain(words.items[DEVICE_WORD]) ||
        digits == 0 || !text_equal(serial + digits, ")"))
        return false;
    serial[digits] = '\0';
    string_set(&login->device, words.items[DEVICE_WORD]);
    string_set(&login->serial, serial);
    return true;
}

enum login_event login_read(struct login *login, const char *account, const char *message)
{
    /* Anyone can make a certificate with any id, but sshd checks principals only for one from a
     * trusted authority. Newer releases of OpenSSH name the certificate in that message. */
    const bool trusted = login->lacked_principal;
    login->lacked_principal =
        text_equal(message, NO_PRINCIPAL) ||
        (text_starts_with(message, "Refusing certificate ID ") && strstr(message, NO_PRINCIPAL));

    if (trusted && text_starts_with(message, "Failed publickey for "))
        return read_certificate(login, account, message) ? LOGIN_REFUSED : LOGIN_NOTHING;

    /* "Accepted certificate" comes before the client has proved that it holds the key. */
    if (!text_starts_with(message, "Accepted ") ||
        text_starts_with(message, "Accepted certificate ID "))
        return LOGIN_NOTHING;
    return read_certificate(login, account, message) ? LOGIN_ACCEPTED : LOGIN_UNREADABLE;
}

void login_free(struct login *login)
{
    string_release(&login->device);
    string_release(&login->serial);
}
