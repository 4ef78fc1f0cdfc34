#include "api/model/folder.h"

#include "base/text.h"

#include <string.h>

enum {
    LONGEST_NAME = 100
};

bool folder_check_path(const char *path, struct error *err)
{
    AUTO_FREE char *closed = xasprintf("%s/", path);
    if (*path == '/' && !strstr(closed, "//") && !strstr(closed, "/./") && !strstr(closed, "/../"))
        return true;
    error_set(err, ERROR_USAGE, "\"%s\" is not the whole path of a folder", path);
    return advise(err, "Write it as on the sandbox's host, like /srv/projects/audit, with no . or "
                       ".. in it.");
}

bool folder_check_name(const char *name, struct error *err)
{
    AUTO_FREE char *shown = text_safe(name);
    if (*name && *name != '.' && !strchr(name, '/') && strlen(name) <= LONGEST_NAME &&
        text_equal(shown, name))
        return true;
    error_set(err, ERROR_USAGE, "a folder cannot be called \"%s\" in the sandbox", name);
    return advise(err, "Give it a short name, with no / and no leading dot.");
}

static bool is_still_granted(const json_t *folder, const json_t *wanted)
{
    size_t i = 0;
    const json_t *each = NULL;
    json_array_foreach (wanted, i, each)
        if (text_equal(json_text(each, "path"), json_text(folder, "path")) &&
            (json_flag(each, "writable") || !json_flag(folder, "writable")))
            return true;
    return false;
}

const json_t *folder_find_withdrawn(const json_t *connected, const json_t *wanted)
{
    size_t i = 0;
    const json_t *folder = NULL;
    json_array_foreach (connected, i, folder)
        if (!*json_text(folder, "refused") && !is_still_granted(folder, wanted))
            return folder;
    return NULL;
}
