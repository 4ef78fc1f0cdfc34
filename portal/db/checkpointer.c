#include "portal/db/checkpointer.h"

#include "portal/db/sql.h"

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

struct log_copier {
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

/* The log starts again only after a copy that leaves nothing, which under steady writing only the
 * writer can make. So it copies what came during the long one. */
static int after_commit(void *context, UNUSED sqlite3 *db, UNUSED const char *name, int pages)
{
    struct log_copier *copier = context;
    pthread_mutex_lock(&copier->lock);
    const enum phase phase = copier->phase;
    if (phase == COPIED) {
        copier->phase = IDLE;
    } else if (phase == IDLE && pages >= PAGES_WORTH_COPYING) {
        copier->phase = COPYING;
        pthread_cond_signal(&copier->changed);
    }
    pthread_mutex_unlock(&copier->lock);
    if (phase == COPIED && pages >= PAGES_WORTH_COPYING)
        copy(copier->writer);
    return SQLITE_OK;
}

static void *keep_copying(void *context)
{
    struct log_copier *copier = context;
    pthread_setname_np(pthread_self(), "log copier");
    pthread_mutex_lock(&copier->lock);
    while (copier->phase != STOPPING) {
        if (copier->phase != COPYING) {
            pthread_cond_wait(&copier->changed, &copier->lock);
            continue;
        }
        pthread_mutex_unlock(&copier->lock);
        copy(copier->own);
        pthread_mutex_lock(&copier->lock);
        if (copier->phase == COPYING)
            copier->phase = COPIED;
    }
    pthread_mutex_unlock(&copier->lock);
    return NULL;
}

struct log_copier *log_copier_start(struct store *writer, struct error *err)
{
    /* A connection's own setting says whether the store is synced before the log is reused. */
    struct store *own = store_open(sqlite3_db_filename(writer->db, "main"), STORE_READ, err);
    if (!own || !sql_script(own, "PRAGMA synchronous = FULL", err)) {
        store_close(own);
        return NULL;
    }

    struct log_copier *copier = xcalloc(1, sizeof *copier);
    *copier = (struct log_copier){writer, .own = own};
    pthread_mutex_init(&copier->lock, NULL);
    pthread_cond_init(&copier->changed, NULL);
    const int failure = pthread_create(&copier->thread, NULL, keep_copying, copier);
    if (failure)
        fatal("cannot start a thread: %s", strerror(failure));
    sqlite3_wal_hook(writer->db, after_commit, copier);
    return copier;
}

void log_copier_stop(struct log_copier *copier)
{
    if (!copier)
        return;
    sqlite3_wal_hook(copier->writer->db, NULL, NULL);
    pthread_mutex_lock(&copier->lock);
    copier->phase = STOPPING;
    pthread_cond_signal(&copier->changed);
    pthread_mutex_unlock(&copier->lock);
    pthread_join(copier->thread, NULL);
    store_close(copier->own);
    free(copier);
}
