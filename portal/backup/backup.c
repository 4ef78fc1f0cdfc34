/* Making a backup while the portal serves. */
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "portal/audit/store.h"
#include "portal/backup/backup_file.h"
#include "portal/backup/commands.h"
#include "portal/backup/contents.h"
#include "portal/backup/recovery_key.h"
#include "portal/backup/recovery_store.h"
#include "portal/backup/restore_store.h"
#include "portal/backup/temporary_file.h"
#include "portal/db/snapshot.h"
#include "portal/host.h"
#include "portal/portal.h"
#include "portal/server/folder_lock.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* A private folder for the copy of the store that a backup checks before it encrypts it. The copy
 * holds no key, but it does hold people's names and the audit log. */

#define AUTO_SCRATCH AUTO(scratch_free)
#define SCRATCH_NONE ((struct scratch){.lock = FOLDER_LOCK_NONE})

struct scratch {
    char *folder;
    char *store_path; /* an empty file in it */
    int fd;           /* open on that file, while there is a store_path */
    bool is_beside_backup;
    struct folder_lock lock; /* tells other backups that it is in use */
};

/* Named like the store's other files, so that backups leave it out. */
#define PREFIX PORTAL_STORE_FILE "-copy-"

/* A backup must not be what fills the portal's disk. */
#define ROOM_TO_SPARE (INT64_C(256) << 20)

/* A folder gets its file only once it is locked, so an empty one may be another backup's. */
static void remove_if_abandoned(const char *path)
{
    AUTO_ERROR struct error in_use = {0};
    AUTO_FOLDER_LOCK struct folder_lock lock = FOLDER_LOCK_NONE;
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
        !folder_is_empty(path) && folder_lock_take(&lock, path, &in_use))
        folder_remove(path);
}

static void remove_leftovers(const char *place)
{
    DIR *entries = opendir(place);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        AUTO_FREE char *path = path_join(place, entry->d_name);
        if (text_starts_with(entry->d_name, PREFIX))
            remove_if_abandoned(path);
    }
    if (entries)
        closedir(entries);
}

static struct stat status_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status : (struct stat){0};
}

static bool has_room(const char *place, const struct portal *portal, const char *destination)
{
    AUTO_FREE char *log_path = xasprintf("%s-wal", portal->store_path);
    const int64_t size = status_of(portal->store_path).st_size + status_of(log_path).st_size;
    const int64_t copies = status_of(place).st_dev == status_of(destination).st_dev ? 2 : 1;
    struct statvfs disk;
    return access(place, W_OK) == 0 && statvfs(place, &disk) == 0 &&
           (int64_t)(disk.f_bavail * disk.f_frsize) >= copies * size + ROOM_TO_SPARE;
}

/* Uses the first place with room: the portal's folder, $TMPDIR, or the folder of the backup. First
 * removes from all three what killed backups have left. Call scratch_free whatever the result. */
static bool scratch_open(struct scratch *scratch, const struct portal *portal,
                         const char *backup_path, struct error *err)
{
    AUTO_FREE char *backup = xstrdup(backup_path);
    const char *destination = dirname(backup);
    const char *temporary = getenv("TMPDIR");
    const char *const places[] = {portal->folder, temporary && *temporary ? temporary : "/tmp",
                                  destination};
    for (size_t i = 0; i < COUNT(places); i++)
        remove_leftovers(places[i]);
    size_t chosen = 0;
    while (chosen < COUNT(places) - 1 && !has_room(places[chosen], portal, destination))
        chosen++;
    scratch->is_beside_backup = chosen == COUNT(places) - 1;

    AUTO_FREE char *folder = path_join(places[chosen], PREFIX "XXXXXX");
    if (!mkdtemp(folder))
        return fail_on_file(err, "write in", places[chosen]);
    scratch->folder = string_take(&folder);
    /* Some network disks cannot lock a folder. Nobody can then take it for abandoned either. */
    AUTO_ERROR struct error no_locks = {0};
    folder_lock_take(&scratch->lock, scratch->folder, &no_locks);

    AUTO_FREE char *path = path_join(scratch->folder, PORTAL_STORE_FILE);
    scratch->fd = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, FILE_PRIVATE);
    if (scratch->fd < 0)
        return fail_on_file(err, "write", path);
    scratch->store_path = string_take(&path);
    return true;
}

/* Removes the folder. */
static void scratch_free(struct scratch *scratch)
{
    if (scratch->store_path)
        close(scratch->fd);
    if (scratch->folder)
        folder_remove(scratch->folder);
    folder_lock_release(&scratch->lock);
    string_release(&scratch->store_path);
    string_release(&scratch->folder);
}

const struct option_spec host_file = {"file", .value = "FILE", .help = "the backup or archive"};
const struct option_spec host_altered_log = {
    "altered-log", .help = "go on although the audit log's chain is broken"};

bool backup_examine(const char *store_path, const struct arguments *arguments, json_t *manifest,
                    struct error *err)
{
    if (json_object_update_new(manifest, store_examine_file(store_path, err)) != 0)
        return false;
    /* Restoring a backup of a portal that waits after a restore would end that wait without a
     * replay. */
    if (json_flag(manifest, "waiting")) {
        error_set(err, ERROR_CONFLICT, "the portal still waits after its restore");
        return advise(err, "Run 'sandbox-portal replay' or 'accept-risk' first. Until then, keep "
                           "the backup that it came from.");
    }
    if (!*json_text(manifest, "fault") || arguments_value(arguments, &host_altered_log))
        return true;
    error_set(err, ERROR_FAILED, "the audit log was altered: %s", json_text(manifest, "fault"));
    return advise(err, "Find out why. To go on all the same, add --altered-log.");
}

/* The files are read before the store and after it, so that keys and store belong together. */
static json_t *copy_portal(const struct host *host, const char *folder,
                           const struct scratch *scratch, struct strlist *left_out,
                           struct error *err)
{
    AUTO_STRLIST struct strlist again = {0};
    const int64_t made = clock_now();
    AUTO_JSON json_t *files = contents_read(folder, left_out, err);
    AUTO_JSON json_t *after =
        files && snapshot_copy(host->portal.store_path, scratch->store_path, scratch->fd, err)
            ? contents_read(folder, &again, err)
            : NULL;
    if (json_equal(files, after))
        return json_pack("{sssO}", "made", clock_rfc3339_ms(made).text, "files", files);
    if (!after)
        return NULL;
    size_t i = 0;
    while (json_equal(json_array_get(files, i), json_array_get(after, i)))
        i++;
    error_set(err, ERROR_CONFLICT, "%s/%s changed during the backup", folder,
              json_text(json_array_get(i < json_array_size(after) ? after : files, i), "path"));
    error_set_next(err, "Run it again. Keep logs out of the portal's folder.");
    return NULL;
}

static void add_files_elsewhere(const struct settings *settings, struct strlist *paths)
{
    for (const struct config_key *key = settings_keys; key->name; key++) {
        if (key->kind != CONFIG_TEXT || !text_equal(strrchr(key->name, '_'), "_file"))
            continue;
        const char *path = *(char *const *)((const char *)settings + key->offset);
        if (*path == '/' || text_starts_with(path, "../"))
            strlist_add(paths, path);
    }
}

/* The key may have been made by this backup or put there by hand. It is read anew, because it may
 * also have been replaced while the backup ran. */
static bool record_key(struct host *host, struct error *err)
{
    AUTO_KEY EVP_PKEY *key = NULL;
    return recovery_key_load(host->portal.folder, &key, err) &&
           (!key ||
            store_note_recovery_key(host->store, &host->actor, recovery_key_id(key).text, err));
}

static bool record_backup(struct host *host, const char *path, const json_t *manifest,
                          const char *sum, const char *key_id, struct error *err)
{
    AUTO_JSON json_t *detail =
        json_pack("{sIssss}", "last", (json_int_t)json_number(manifest, "seq"), "sha256", sum,
                  "recovery_key", key_id);
    json_set_nonempty(detail, "altered", json_text(manifest, "fault"));
    if (host_open_store(host, err) && store_begin(host->store, err) && record_key(host, err) &&
        store_record(host->store, &host->actor,
                     (struct event_draft){EVENT_BACKUP_MADE, path, .detail = json_incref(detail)},
                     err) &&
        store_commit(host->store, err))
        return true;
    error_prefix(err, "%s is a good backup, but the audit log does not say so", path);
    return false;
}

/* A scheduled backup must not start to fail because the portal was upgraded, so one that finds no
 * key makes it. The private half is saved before anything is encrypted to it. */
static EVP_PKEY *find_recipient(const char *folder, struct error *err)
{
    EVP_PKEY *key = NULL;
    if (!recovery_key_load(folder, &key, err) || key)
        return key;
    if (!(key = recovery_key_create(folder, NULL, err)))
        error_prefix(err, "the portal has no recovery key, and none can be saved");
    return key;
}

/* On standard error, which is what a scheduler passes on. */
static void warn_of_key(const struct host *host)
{
    AUTO_ERROR struct error err = {0};
    struct condition condition = {&host->portal,
                                  .store = store_open(host->portal.store_path, STORE_READ, &err)};
    const enum condition_status status =
        condition.store ? check_recovery_key(&condition) : condition_unknown(&condition, &err);
    AUTO_FREE char *detail = text_safe(buf_text(&condition.detail));
    AUTO_FREE char *fix = text_safe(buf_text(&condition.fix));
    fflush(stdout);
    if (status != CONDITION_OK)
        fprintf(stderr, "sandbox-portal: warning: recovery key: %s\n  %s\n", detail, fix);
    buf_free(&condition.detail);
    buf_free(&condition.fix);
    store_close(condition.store);
}

bool run_backup(const struct arguments *arguments, struct error *err)
{
    const char *folder = arguments_require(arguments, &host_dir, err);
    const char *path = folder ? arguments_require(arguments, &host_file, err) : NULL;
    AUTO_HOST struct host host = {0};
    AUTO_TEMPORARY_FILE struct temporary_file temporary = {0};
    AUTO_STRLIST struct strlist left_out = {0};
    struct sha256_hex sum;
    if (!path || !host_open(&host, folder, err) ||
        !temporary_file_open(&temporary, path, folder, err))
        return false;
    AUTO_KEY EVP_PKEY *key = find_recipient(folder, err);
    AUTO_SCRATCH struct scratch scratch = SCRATCH_NONE;
    if (!key || !scratch_open(&scratch, &host.portal, path, err))
        return false;
    const struct recovery_key_id id = recovery_key_id(key);
    AUTO_JSON json_t *manifest = copy_portal(&host, folder, &scratch, &left_out, err);
    if (!manifest || !backup_examine(scratch.store_path, arguments, manifest, err) ||
        !snapshot_mark(scratch.store_path, true, err) ||
        !backup_file_seal(&temporary, scratch.store_path, manifest, key, &sum, err) ||
        !temporary_file_publish(&temporary, err) ||
        (!host.is_older && !record_backup(&host, path, manifest, sum.text, id.text, err)))
        return false;

    host_say("Wrote %s: the store up to event %" PRId64 ", and %zu files.", path,
             json_number(manifest, "seq"), json_array_size(json_object_get(manifest, "files")));
    host_say("It is encrypted, and restoring it needs recovery key %s.", id.text);
    if (scratch.is_beside_backup)
        host_say("Neither the portal's disk nor $TMPDIR had room, so the store was checked beside "
                 "the backup. That copy was not encrypted, held no key, and has been removed.");
    if (host.is_older)
        host_say("The store has an older format, so this backup was not recorded in its log.");
    add_files_elsewhere(&host.portal.settings, &left_out);
    for (size_t i = 0; i < left_out.count; i++)
        host_say("Not in it: %s", left_out.items[i]);
    warn_of_key(&host);
    return true;
}
