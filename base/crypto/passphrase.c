#include "base/crypto/passphrase.h"

#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

enum {
    MOST_BYTES = 1024
};

static char *from_file(const char *file, struct error *err)
{
    static const char mark[] = "\xef\xbb\xbf";
    AUTO_WIPE char *text = file_read(file, err);
    if (!text) {
        err->code = ERROR_IDENTITY_UNUSABLE;
        return NULL;
    }
    const char *line = text + (text_starts_with(text, mark) ? strlen(mark) : 0);
    return xstrndup(line, strcspn(line, "\r\n"));
}

/* Keys are read one by one, with Ctrl-C among them, so that no signal leaves the echo off. */
static bool read_unseen(int terminal, const struct termios *modes, char *typed)
{
    for (size_t length = 0; length < MOST_BYTES;) {
        unsigned char key = 0;
        if (read(terminal, &key, 1) != 1 || key == modes->c_cc[VINTR] || key == modes->c_cc[VEOF])
            return false;
        if (key == '\n' || key == '\r')
            return true;
        if (key == modes->c_cc[VKILL]) {
            length = 0;
        } else if (key == modes->c_cc[VERASE] || key == '\b') {
            while (length > 0 && (typed[--length] & 0xc0) == 0x80) /* the rest of a character */
                continue;
        } else {
            typed[length++] = (char)key;
        }
        memset(typed + length, 0, MOST_BYTES - length);
    }
    return false;
}

/* OpenSSL's own prompt turns the echo off only after it has been shown, too late for a paste. */
static char *from_terminal(int terminal, const struct termios *modes, const char *what,
                           struct error *err)
{
    AUTO_FREE char *safe = text_safe(what);
    AUTO_WIPE char *typed = xcalloc(MOST_BYTES + 1, 1);
    struct termios unseen = *modes;
    unseen.c_lflag &= ~(tcflag_t)(ECHO | ICANON | ISIG);
    unseen.c_cc[VMIN] = 1;
    unseen.c_cc[VTIME] = 0;
    const bool answered = tcsetattr(terminal, TCSAFLUSH, &unseen) == 0 &&
                          dprintf(terminal, "Enter the %s: ", safe) > 0 &&
                          read_unseen(terminal, modes, typed);
    tcsetattr(terminal, TCSAFLUSH, modes);
    dprintf(terminal, "\n");
    if (answered)
        return string_take(&typed);
    error_set(err, ERROR_CANCELLED, "cancelled at the prompt for the %s", what);
    return NULL;
}

char *passphrase_get(const char *file, const char *what, struct error *err)
{
    if (file)
        return from_file(file, err);
    const int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    struct termios modes;
    char *typed = NULL;
    if (terminal >= 0 && tcgetattr(terminal, &modes) == 0) {
        typed = from_terminal(terminal, &modes, what, err);
    } else {
        error_set(err, ERROR_IDENTITY_UNUSABLE, "there is no terminal to ask for the %s", what);
        error_set_next(err, "Name a file that holds it with --passphrase-file FILE.");
    }
    if (terminal >= 0)
        close(terminal);
    return typed;
}
