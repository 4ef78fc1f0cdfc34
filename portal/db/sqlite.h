/* A connection to SQLite. Nothing outside portal/db/ includes this. */
#pragma once

#include "portal/db/sql.h"

#include <sqlite3.h>

/* A long read would hold a worker, and keep the write-ahead log from being emptied. */
#define READ_TIME_LIMIT (8 * SECOND)

enum {
    STATEMENT_CACHE_SIZE = 128
};

struct store {
    sqlite3 *db;
    enum store_access access;
    int64_t now;
    int64_t deadline;      /* for a reader's transaction, on the steady clock */
    int64_t steps_left;    /* see sql_limit_steps */
    int64_t booted;        /* `now` less `steady` */
    int64_t steady;        /* the steady clock when `now` was read */
    unsigned fences_ended; /* this and the next are for lease_fence.c */
    bool has_fence;
    char *epoch;
    struct reserve *reserve; /* NULL except in a writer that keeps one */
    bool is_full;
    bool may_write;           /* false in a step that may not write because the disk is full */
    int fault;                /* what made SQLite undo the transaction by itself, if anything has */
    struct strlist topics;    /* see store_notify */
    int64_t changes_notified; /* SQLite's count of changes at the last store_take_notifications */
    struct buf unindexed;     /* see store_index_at_commit */
    size_t unindexed_before_step;
    struct bulk *bulk; /* NULL outside bulk mode */
    struct cached_statement {
        sqlite3_stmt *statement;
        uint64_t hash;
        uint64_t last_used;
        bool in_use;
    } cache[STATEMENT_CACHE_SIZE];
    uint64_t uses;
};

/* Registers the functions that SQL may call beside SQLite's own. */
void sql_add_functions(struct store *store);
