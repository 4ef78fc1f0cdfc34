#include "tui/contexts.h"

#include "base/config.h"
#include "base/crypto/pkcs11.h"
#include "base/file.h"
#include "base/net/url.h"
#include "base/text.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#define CONTEXT_FILE "context.conf"
#define KEY(name, setting) name, CONFIG_TEXT, (setting) * sizeof(char *), ""

enum {
    NAME_MOST_BYTES = 64
};

/* In the order of enum setting. */
static const struct config_key context_keys[] = {
    {KEY("portal", SETTING_PORTAL), "The portal's address.", .check = url_check_portal,
     .required = true},
    {KEY("ca", SETTING_CA), .help = "The portal's authority."},
    {KEY("cert", SETTING_CERT), .help = "Your certificate."},
    {KEY("key", SETTING_KEY), .help = "Its key, if that is not with it."},
    {KEY("passphrase_file", SETTING_PASSPHRASE_FILE), .help = "What unlocks the key."},
    {0},
};

static bool check_name(const char *name, struct error *err)
{
    if (context_name_is_valid(name))
        return true;
    error_set(err, ERROR_USAGE, "\"%s\" cannot be a context's name", name);
    return advise(err, "Use letters, digits, dots and hyphens, like prod.");
}

static const struct config_key config_keys[] = {
    {KEY("context", 0), .check = check_name, .help = "The context in use."},
    {0},
};

static char *config_path(const char *name)
{
    AUTO_FREE char *folder = path_in_home("XDG_CONFIG_HOME", ".config", "sandbox-admin");
    return folder ? path_join(folder, name) : NULL;
}

bool context_name_is_valid(const char *name)
{
    const size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
    return length > 0 && length <= NAME_MOST_BYTES && !name[length] && !strchr(".-", *name);
}

static void make_absolute(char **path, const char *folder)
{
    if (**path == '/' || pkcs11_is_uri(*path))
        return;
    AUTO_FREE char *written = *path;
    const char *home = text_starts_with(written, "~/") ? getenv("HOME") : NULL;
    *path = home ? path_join(home, written + strlen("~/")) : path_join(folder, written);
}

static bool read_values(struct context *context, const char *path, struct error *err)
{
    if (!config_load(context_keys, path, context->values, err))
        return false;
    for (enum setting setting = SETTING_CA; setting < SETTING_COUNT; setting++) {
        if (*context->values[setting])
            make_absolute(&context->values[setting], context->folder);
        else
            string_release(&context->values[setting]);
    }
    return true;
}

bool context_find(struct context *context, const char *name, struct error *err)
{
    context_free(context);
    if (!check_name(name, err))
        return false;
    AUTO_FREE char *all = config_path("contexts");
    if (!all) {
        error_set(err, ERROR_USAGE, "HOME is not set, so there is no place for contexts");
        return advise(err, "Set it, or XDG_CONFIG_HOME.");
    }
    *context = (struct context){xstrdup(name), .folder = path_join(all, name)};
    AUTO_FREE char *path = path_join(context->folder, CONTEXT_FILE);
    context->exists = file_exists(path);
    return !context->exists || read_values(context, path, err);
}

bool context_require(struct context *context, const char *name, struct error *err)
{
    if (!context_find(context, name, err))
        return false;
    if (context->exists)
        return true;
    AUTO_STRLIST struct strlist names = {0};
    context_names(&names);
    AUTO_FREE char *list = strlist_join(&names, ", ");
    error_set(err, ERROR_NOT_FOUND, "there is no context \"%s\"", name);
    if (names.count)
        return advise(
            err, "The contexts are: %s. Choose one with 'sandbox-admin context use NAME'.", list);
    return advise(err, "Make it with 'sandbox-admin login' or 'sandbox-admin context add'.");
}

bool context_save(const struct context *context, struct error *err)
{
    AUTO_FREE char *inside = path_join(context->folder, "");
    const char *values[SETTING_COUNT] = {0};
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *value = context->values[setting];
        if (value)
            values[setting] = value + (text_starts_with(value, inside) ? strlen(inside) : 0);
    }
    AUTO_FREE char *path = path_join(context->folder, CONTEXT_FILE);
    return folder_create(context->folder, err) &&
           config_save(context_keys, path, values, FILE_PRIVATE, err);
}

bool context_blame(const struct context *context, enum setting setting, struct error *err)
{
    AUTO_FREE char *path = path_join(context->folder, CONTEXT_FILE);
    return config_blame(err, path, context_keys[setting].name);
}

void context_free(struct context *context)
{
    free(context->name);
    free(context->folder);
    config_free(context_keys, context->values);
    *context = (struct context){0};
}

bool context_in_use(char **name, struct error *err)
{
    AUTO_FREE char *path = config_path("config");
    *name = NULL;
    const bool read = !path || !file_exists(path) || config_load(config_keys, path, name, err);
    if (!read || text_equal(*name, ""))
        string_release(name);
    return read;
}

bool context_use(const char *name, struct error *err)
{
    AUTO_FREE char *path = config_path("config");
    return config_save(config_keys, path, &name, FILE_PRIVATE, err);
}

void context_names(struct strlist *names)
{
    AUTO_FREE char *all = config_path("contexts");
    struct dirent **entries = NULL;
    const int count = all ? scandir(all, &entries, NULL, alphasort) : 0;
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *path = xasprintf("%s/%s/" CONTEXT_FILE, all, entries[i]->d_name);
        if (context_name_is_valid(entries[i]->d_name) && file_exists(path))
            strlist_add(names, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
}
