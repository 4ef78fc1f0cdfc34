#include "portal/google/google.h"

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* In base64, it must fit the 256 KB of one metadata value. */
enum {
    INSTALL_SCRIPT_MAX_BYTES = 150000
};

static const char *past_mark(const char *text)
{
    return text + (text_starts_with(text, "\xef\xbb\xbf") ? 3 : 0);
}

/* The file's token_uri is not followed: only the settings say where a signature goes. */
static bool read_key(struct google *google, const char *folder, struct error *err)
{
    const char *path = google->settings->google.key_file;
    AUTO_WIPE char *text = file_read_from(folder, path, err);
    if (!text)
        return false;
    AUTO_JSON json_t *file = json_loads(past_mark(text), 0, NULL);
    google->key = key_from_pem(json_text(file, "private_key"));
    google->key_id = xstrdup(json_text(file, "private_key_id"));
    google->account = xstrdup(json_text(file, "client_email"));
    if (text_equal(json_text(file, "type"), "service_account") && *google->account && google->key &&
        EVP_PKEY_is_a(google->key, "RSA"))
        return true;
    error_set(err, ERROR_FAILED, "%s is not the key of a service account", path);
    return advise(err, "Set google_key_file to the JSON file that Google gives for one.");
}

static bool read_install_script(struct google *google, const char *folder, struct error *err)
{
    const char *path = google->settings->google.install_script;
    const char *script = google->install_script =
        *path ? file_read_from(folder, path, err) : xstrdup("");
    if (!script || !*path)
        return script != NULL;
    if (!text_starts_with(script, "#!") || strstr(script, "\r\n")) {
        error_set(err, ERROR_FAILED, "%s is not a script that Linux can run", path);
        return advise(err, "Start it with a line like #!/bin/sh, and save it with LF line ends.");
    }
    if (strlen(script) <= INSTALL_SCRIPT_MAX_BYTES)
        return true;
    error_set(err, ERROR_FAILED, "%s is longer than %d bytes", path, INSTALL_SCRIPT_MAX_BYTES);
    return advise(err, "Have it download the rest.");
}

struct google *google_open(const struct settings *settings, const char *folder, struct error *err)
{
    struct google *google = xcalloc(1, sizeof *google);
    google->settings = settings;
    if ((google->stop_fd = eventfd(0, EFD_CLOEXEC)) < 0)
        fatal("cannot make an eventfd: %s", strerror(errno));
    pthread_mutex_init(&google->lock, NULL);
    if ((settings->google.attached_account || read_key(google, folder, err) ||
         config_blame(err, settings->path, "google_key_file")) &&
        (read_install_script(google, folder, err) ||
         config_blame(err, settings->path, "google_install_script")))
        return google;
    google_free(google);
    return NULL;
}

void google_interrupt(struct google *google)
{
    eventfd_write(google->stop_fd, 1);
}

void google_free(struct google *google)
{
    if (!google)
        return;
    pthread_mutex_destroy(&google->lock);
    close(google->stop_fd);
    key_release(&google->key);
    string_wipe(&google->token);
    free(google->key_id);
    free(google->account);
    free(google->install_script);
    free(google);
}
