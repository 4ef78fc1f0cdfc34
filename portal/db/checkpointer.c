#include "portal/db/checkpointer.h"

#include "portal/db/sqlite.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGES_WORTH_COPYING = 1500
};

enum phase {
    IDLE,
    COPYING,
    COPIED,
    STOPPING,
};

struct checkpointer {
    struct store *writer;
    struct store *own;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    enum phase phase;
};

static void copy(const struct store *store)
{
    sqlite3_wal_checkpoint_v2(store->db, "main", SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
}

/* SQLite restarts the log only after a checkpoint that leaves no page behind. Under steady writing
 * only the writer can make one, so it checkpoints the pages that arrived during the long copy. */
static int after_commit(void *context, UNUSED sqlite3 *db, UNUSED const char *name, int pages)
{
    struct checkpointer *checkpointer = context;
    pthread_mutex_lock(&checkpointer->lock);
    const enum phase phase = checkpointer->phase;
    if (phase == COPIED) {
        checkpointer->phase = IDLE;
    } else if (phase == IDLE && pages >= PAGES_WORTH_COPYING) {
        checkpointer->phase = COPYING;
        pthread_cond_signal(&checkpointer->changed);
    }
    pthread_mutex_unlock(&checkpointer->lock);
    if (phase == COPIED && pages >= PAGES_WORTH_COPYING)
        copy(checkpointer->writer);
    return SQLITE_OK;
}

static void *keep_copying(void *context)
{
    struct checkpointer *checkpointer = context;
    pthread_setname_np(pthread_self(), "checkpointer");
    pthread_mutex_lock(&checkpointer->lock);
    while (checkpointer->phase != STOPPING) {
        if (checkpointer->phase != COPYING) {
            pthread_cond_wait(&checkpointer->changed, &checkpointer->lock);
            continue;
        }
        pthread_mutex_unlock(&checkpointer->lock);
        copy(checkpointer->own);
        pthread_mutex_lock(&checkpointer->lock);
        if (checkpointer->phase == COPYING)
            checkpointer->phase = COPIED;
    }
    pthread_mutex_unlock(&checkpointer->lock);
    return NULL;
}

struct checkpointer *checkpointer_start(struct store *writer, struct error *err)
{
    /* A connection's own setting says whether the store is synced before the log is reused. */
    struct store *own = store_open(sqlite3_db_filename(writer->db, "main"), STORE_READ, err);
    if (!own || !sql_script(own, "PRAGMA synchronous = FULL", err)) {
        store_close(own);
        return NULL;
    }

    struct checkpointer *checkpointer = xcalloc(1, sizeof *checkpointer);
    *checkpointer = (struct checkpointer){writer, .own = own};
    pthread_mutex_init(&checkpointer->lock, NULL);
    pthread_cond_init(&checkpointer->changed, NULL);
    const int failure = pthread_create(&checkpointer->thread, NULL, keep_copying, checkpointer);
    if (failure)
        fatal("cannot start a thread: %s", strerror(failure));
    sqlite3_wal_hook(writer->db, after_commit, checkpointer);
    return checkpointer;
}

void checkpointer_stop(struct checkpointer *checkpointer)
{
    if (!checkpointer)
        return;
    sqlite3_wal_hook(checkpointer->writer->db, NULL, NULL);
    pthread_mutex_lock(&checkpointer->lock);
    checkpointer->phase = STOPPING;
    pthread_cond_signal(&checkpointer->changed);
    pthread_mutex_unlock(&checkpointer->lock);
    pthread_join(checkpointer->thread, NULL);
    store_close(checkpointer->own);
    free(checkpointer);
}
