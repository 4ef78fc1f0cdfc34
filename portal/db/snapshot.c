#include "portal/db/snapshot.h"

#include "base/clock.h"
#include "base/text.h"
#include "portal/db/schema.h"
#include "portal/db/sqlite.h"

#include <unistd.h>

#define BACKUP_ID 0x53425842 /* "SBXB" */

enum {
    PAGES_PER_STEP = 512
};

bool snapshot_check_format(const char *path, bool *is_older, struct error *err)
{
    struct store *store = store_open(path, STORE_READ, err);
    int64_t format = 0;
    const bool known = store && schema_check(store, err) &&
                       sql_get_number(store, "PRAGMA user_version", NO_VALUES, &format, err);
    if (store && !known)
        error_prefix(err, "%s", path);
    store_close(store);
    *is_older = known && format < schema_format();
    return known;
}

/* With no journal, which a file that is thrown away on any failure does not need. */
static int open_copy(const char *path, sqlite3 **db)
{
    const int result = sqlite3_open_v2(path, db, SQLITE_OPEN_READWRITE, NULL);
    return result != SQLITE_OK ? result
                               : sqlite3_exec(*db,
                                              "PRAGMA locking_mode = EXCLUSIVE;"
                                              "PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF",
                                              NULL, NULL, NULL);
}

static bool close_copy(sqlite3 *db, int result, struct error *err)
{
    sqlite3_close(db);
    if (result == SQLITE_OK)
        return true;
    error_set(err, ERROR_FAILED, "cannot copy the store: %s", sqlite3_errstr(result));
    return advise(err, "Check the disks, and that the copy's has room for all of portal.db.");
}

/* Each step is synced, since one large sync would hold up the portal's commits to the same disk. */
static int copy_pages(sqlite3 *from, sqlite3 *to, int fd)
{
    sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
    int result = backup ? SQLITE_OK : SQLITE_ERROR;
    while (result == SQLITE_OK)
        result = fdatasync(fd) == 0 ? sqlite3_backup_step(backup, PAGES_PER_STEP) : SQLITE_IOERR;
    const int finished = sqlite3_backup_finish(backup);
    return result == SQLITE_DONE ? finished : result;
}

bool snapshot_copy(const char *path, const char *to, int fd, struct error *err)
{
    /* All steps read in one transaction, or each commit between two would start the copy again. */
    struct store *store = store_open(path, STORE_READ, err);
    if (!store || !store_begin(store, err) || !schema_check(store, err)) {
        store_close(store);
        return false;
    }
    sqlite3 *copy = NULL;
    const int opened = open_copy(to, &copy);
    const int result = opened == SQLITE_OK ? copy_pages(store->db, copy, fd) : opened;
    store_close(store);
    /* Opening it again takes it out of WAL mode, which a network disk could not read. */
    return close_copy(copy, result, err) && snapshot_mark(to, false, err);
}

bool snapshot_mark(const char *path, bool is_backup, struct error *err)
{
    AUTO_FREE char *sql =
        xasprintf("PRAGMA application_id = %d", is_backup ? BACKUP_ID : APPLICATION_ID);
    sqlite3 *copy = NULL;
    const int opened = open_copy(path, &copy);
    const int result = opened == SQLITE_OK ? sqlite3_exec(copy, sql, NULL, NULL, NULL) : opened;
    return close_copy(copy, result, err);
}

bool snapshot_check_pages(struct store *store, struct error *err)
{
    AUTO_STRLIST struct strlist verdict = {0};
    if (!sql_get_texts(store, "PRAGMA integrity_check(1)", NO_VALUES, &verdict, err))
        return false;
    if (verdict.count == 1 && text_equal(verdict.items[0], "ok"))
        return true;
    error_set(err, ERROR_FAILED, "the store is damaged: %s", verdict.count ? verdict.items[0] : "");
    return advise(err, "Check the disk, export the audit log, and restore an earlier backup.");
}
