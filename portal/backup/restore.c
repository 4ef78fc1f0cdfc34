/* Making a portal from a backup. It is put together out of sight, and is waiting when it appears.
 */
#include "base/clock.h"
#include "base/file.h"
#include "base/shell.h"
#include "base/text.h"
#include "portal/backup/backup_file.h"
#include "portal/backup/commands.h"
#include "portal/backup/contents.h"
#include "portal/backup/restore_store.h"
#include "portal/db/snapshot.h"
#include "portal/host.h"
#include "portal/server/folder_lock.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define STAGE ".restoring"

static int is_content(const struct dirent *entry)
{
    const char *name = entry->d_name;
    return !text_equal(name, ".") && !text_equal(name, "..") && !text_equal(name, "lost+found");
}

static bool list_folder(const char *folder, struct strlist *names, struct error *err)
{
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_content, alphasort);
    for (int i = 0; i < count; i++) {
        strlist_add(names, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return count >= 0 || fail_on_file(err, "read", folder);
}

/* The stage is inside the folder, whose parent may be closed to this user. */
static bool make_stage(const char *folder, const char *stage, struct error *err)
{
    AUTO_STRLIST struct strlist names = {0};
    struct stat status;
    if (!list_folder(folder, &names, err))
        return false;
    if (names.count) {
        error_set(err, ERROR_CONFLICT, "%s is not empty: it has %s", folder, names.items[0]);
        return advise(err, "Nothing was changed. Move the old folder aside, or choose another "
                           "--dir.");
    }
    if (geteuid() == 0 && stat(folder, &status) == 0 && status.st_uid != 0) {
        error_set(err, ERROR_USAGE, "the owner of %s could not read what root restores", folder);
        return advise(err, "Run this as the portal's own user.");
    }
    return mkdir(stage, 0700) == 0 || fail_on_file(err, "create", stage);
}

static json_t *fill_stage(const char *stage, const struct arguments *arguments, struct error *err)
{
    AUTO_FREE char *store_path = path_join(stage, PORTAL_STORE_FILE);
    AUTO_KEY EVP_PKEY *key = NULL;
    AUTO_JSON json_t *manifest =
        read_recovery_key_option(arguments, &key, err)
            ? backup_file_open(arguments_value(arguments, &host_file), key, store_path, err)
            : NULL;
    AUTO_HOST struct host host = {0};
    return manifest && snapshot_mark(store_path, false, err) &&
                   contents_write(json_object_get(manifest, "files"), stage, err) &&
                   host_look(&host, stage, err) &&
                   backup_examine(store_path, arguments, manifest, err) &&
                   (host.store = store_open(store_path, STORE_WRITE, err)) &&
                   store_begin(host.store, err) &&
                   store_begin_restore(host.store, &host.actor, manifest, err) &&
                   store_commit(host.store, err)
               ? json_incref(manifest)
               : NULL;
}

static bool move_up(const char *stage, const char *folder, const char *name, struct error *err)
{
    AUTO_FREE char *from = path_join(stage, name);
    AUTO_FREE char *to = path_join(folder, name);
    return (rename(from, to) == 0 || fail_on_file(err, "write", to)) && folder_sync(folder, err);
}

/* The store goes last, so that half a portal cannot be served. */
static bool leave_stage(const char *stage, const char *folder, struct error *err)
{
    AUTO_STRLIST struct strlist names = {0};
    bool fine = list_folder(stage, &names, err);
    for (size_t i = 0; fine && i < names.count; i++)
        fine = text_equal(names.items[i], PORTAL_STORE_FILE) ||
               move_up(stage, folder, names.items[i], err);
    return fine && move_up(stage, folder, PORTAL_STORE_FILE, err);
}

static void describe_restore(const json_t *manifest, const char *folder)
{
    AUTO_FREE char *quoted = shell_quote(folder);
    AUTO_FREE char *dir = text_safe(quoted);
    const int64_t made = json_time(manifest, "made");
    host_say("Restored %s as it was at %s (%s), up to event %" PRId64 ".", folder,
             clock_rfc3339(made).text, clock_relative(made, clock_now()).text,
             json_number(manifest, "seq"));
    printf("\nIt does not know what was revoked since, so it will grant no certificate and no\n"
           "lease. Give it audit exports from that event to as late as you have:\n\n"
           "  sandbox-portal replay --dir %s EXPORT...\n\n"
           "If there is none, this states the risk of going on without:\n\n"
           "  sandbox-portal accept-risk --dir %s\n\n"
           "Invites, join tokens and staff roles that were waiting to be used are void.\n"
           "Authorities that were retired or replaced since the backup are trusted again.\n"
           "If the recovery key was replaced since, replace it again. Delete any copy of\n"
           "its private half that you brought to this host.\n",
           dir, dir);
}

/* The settings may name files outside the folder, which a new host does not have yet. */
static void warn_of_settings(const char *folder)
{
    AUTO_HOST struct host host = {0};
    AUTO_ERROR struct error fault = {0};
    if (host_check(&host, folder, &fault))
        return;
    puts("");
    host_say("Mend this first, and run 'sandbox-portal check': %s", fault.cause);
}

bool run_restore(const struct arguments *arguments, struct error *err)
{
    const char *folder = arguments_require(arguments, &host_dir, err);
    if (!folder || !arguments_require(arguments, &host_file, err))
        return false;
    const bool existed = file_exists(folder);
    AUTO_FREE char *stage = path_join(folder, STAGE);
    /* A portal whose files were deleted under it may still be serving. */
    AUTO_FOLDER_LOCK struct folder_lock lock = FOLDER_LOCK_NONE;
    if (!folder_create(folder, err) || !folder_lock_take(&lock, folder, err) ||
        !make_stage(folder, stage, err))
        return false;
    AUTO_JSON json_t *manifest = fill_stage(stage, arguments, err);
    const bool restored = manifest && leave_stage(stage, folder, err);
    folder_remove(stage);
    if (restored) {
        describe_restore(manifest, folder);
        warn_of_settings(folder);
    } else if (!existed) {
        rmdir(folder);
    }
    return restored;
}
