#include "portal/db/reserve.h"

#include "base/file.h"
#include "base/log.h"
#include "portal/db/sqlite.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    MIB = 1 << 20,
    INDEX_PIECE = 32 << 10, /* of the log's index, which grows with the log */
    LOG_PER_INDEX_PIECE = 15 * MIB,
};

struct reserve {
    int64_t bytes;
    char *log_path;
    int log;
    int index; /* closing it would drop SQLite's locks, so it is open for as long as the store */
    bool is_short;
};

/* The writer's last result, for the readers in its process. A quota shows only here, not in
 * statvfs. */
static _Atomic bool writer_is_short;

static bool allocate(int fd, int64_t bytes)
{
    return fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, bytes) == 0;
}

static int64_t free_bytes(int fd)
{
    struct statvfs disk;
    if (fstatvfs(fd, &disk) != 0 || disk.f_blocks == 0)
        return INT64_MAX;
    return (int64_t)(disk.f_bavail * disk.f_frsize);
}

static bool grow(struct reserve *reserve, int64_t bytes)
{
    if (!allocate(reserve->log, bytes)) {
        if (errno != EOPNOTSUPP)
            return errno == EINTR;
        log_line("warning: the file system of %s cannot keep a reserve", reserve->log_path);
        reserve->bytes = 0;
    }
    allocate(reserve->index, (bytes / LOG_PER_INDEX_PIECE + 1) * INDEX_PIECE);
    return true;
}

/* What the log should have allocated, for the reserve to be whole. */
static int64_t wanted_by(const struct stat *log, int64_t reserve_bytes)
{
    return (log->st_size / MIB + 1) * MIB + reserve_bytes;
}

static int64_t lacking_from(const struct stat *log, int64_t reserve_bytes)
{
    return GREATER(wanted_by(log, reserve_bytes) - log->st_blocks * S_BLKSIZE, 0);
}

bool reserve_top_up(struct reserve *reserve)
{
    struct stat log;
    if (!reserve || reserve->bytes == 0 || fstat(reserve->log, &log) != 0)
        return true;
    const int64_t wanted = wanted_by(&log, reserve->bytes);
    const int64_t lacking = lacking_from(&log, reserve->bytes);

    /* It takes more to end a shortage than to begin one, or the two would alternate. */
    const int64_t margin = reserve->is_short ? 2 * MIB : MIB;
    reserve->is_short =
        free_bytes(reserve->log) < lacking + margin || (lacking > 0 && !grow(reserve, wanted));
    writer_is_short = reserve->is_short;
    return !reserve->is_short;
}

void store_keep_reserve(struct store *store, int64_t bytes)
{
    if (store->reserve || bytes == 0)
        return;
    const char *path = sqlite3_db_filename(store->db, "main");
    AUTO_FREE char *index_path = xasprintf("%s-shm", path);
    struct reserve *reserve = store->reserve = xcalloc(1, sizeof *reserve);
    reserve->bytes = bytes;
    reserve->log_path = xstrdup(sqlite3_filename_wal(path));
    reserve->log = open(reserve->log_path, O_WRONLY | O_CLOEXEC);
    if (reserve->log < 0)
        log_line("warning: cannot keep a reserve in %s: %s", reserve->log_path, strerror(errno));
    reserve->index = open(index_path, O_WRONLY | O_CLOEXEC);
    store->is_full = !reserve_top_up(reserve);
}

bool store_is_full(const struct store *store)
{
    return store->is_full;
}

void store_use_reserve(struct store *store)
{
    store->may_write = true;
}

static struct stat log_of(const struct store *store)
{
    const char *path = sqlite3_db_filename(store->db, "main");
    struct stat log;
    return path && stat(sqlite3_filename_wal(path), &log) == 0 ? log : (struct stat){0};
}

bool store_disk_room(const struct store *store, int64_t reserve_bytes, struct disk_room *room,
                     struct error *err)
{
    struct statvfs disk;
    const bool answered = statvfs(sqlite3_db_filename(store->db, "main"), &disk) == 0;
    *room = (struct disk_room){.is_full = writer_is_short};
    if (room->is_full)
        return true;
    if (!answered || disk.f_blocks == 0) {
        error_set(err, ERROR_FAILED, "the free space on the portal's disk cannot be measured: %s",
                  answered ? "its file system reports no size" : strerror(errno));
        return advise(err, "Check it on the portal's host.");
    }
    const struct stat log = log_of(store);
    const int64_t lacking = reserve_bytes ? lacking_from(&log, reserve_bytes) : 0;
    room->bytes = GREATER((int64_t)(disk.f_bavail * disk.f_frsize) - lacking, 0);
    room->is_full = room->bytes < MIB;
    return true;
}

/* True if the log holds a reserve, such as one that a stopped portal left behind. */
static bool has_reserve(const struct store *store)
{
    const struct stat log = log_of(store);
    return log.st_blocks * S_BLKSIZE >= log.st_size + MIB / 2;
}

void reserve_leave_log(struct store *store)
{
    if (log_of(store).st_size || has_reserve(store))
        sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
}

/* SQLite removes the log as it closes. An empty one means nothing to it, but holds the room. */
void reserve_close_with(struct store *store)
{
    struct reserve *reserve = store->reserve;
    if (store->access == STORE_READ || (!reserve && has_reserve(store)))
        reserve_leave_log(store);
    if (!reserve_top_up(reserve))
        sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_close(store->db);
    if (!reserve)
        return;
    close(reserve->log);
    close(reserve->index);
    const int empty =
        open(reserve->log_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_PRIVATE);
    if (empty >= 0) {
        allocate(empty, reserve->bytes);
        close(empty);
    }
    free(reserve->log_path);
    free(reserve);
}
