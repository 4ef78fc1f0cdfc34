#include "portal/audit/backlog.h"

#include "portal/audit/store.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define ABSENT SIZE_MAX

enum {
    BATCH_EVENTS = 4096,
    INDEX_BATCH_BYTES = 8 << 20,
};

struct entry {
    int64_t time;
    enum event_type type;
    size_t actor, address, target, user, device; /* offsets into the batch's texts, or ABSENT */
    json_t *detail;
    const char *outcome;
    struct hash_chain link;
};

struct batch {
    struct entry entries[BATCH_EVENTS];
    size_t count;
    struct buf texts;
    struct buf sealed;
};

struct backlog {
    struct store *store;
    struct batch batches[2];
    struct batch *filling;
    struct buf
        words; /* of the inserted events that are not yet indexed, each with its terminator */

    /* The thread's, while it runs. */
    struct batch *sealing;
    struct hash_chain chain;
    pthread_t thread;
    bool running;
};

struct backlog *backlog_new(struct store *store, struct error *err)
{
    struct hash_chain chain;
    if (!hash_chain_read(store, &chain, err))
        return NULL;
    struct backlog *backlog = xcalloc(1, sizeof *backlog);
    backlog->store = store;
    backlog->filling = &backlog->batches[0];
    backlog->sealing = &backlog->batches[1];
    backlog->chain = chain;
    return backlog;
}

static size_t keep_text(struct batch *batch, const char *text)
{
    if (!text)
        return ABSENT;
    const size_t offset = batch->texts.length;
    buf_add_bytes(&batch->texts, text, strlen(text) + 1);
    return offset;
}

static const char *text_at(const struct batch *batch, size_t offset)
{
    return offset == ABSENT ? NULL : batch->texts.data + offset;
}

static void *seal_batch(void *context)
{
    struct backlog *backlog = context;
    struct batch *batch = backlog->sealing;
    for (size_t i = 0; i < batch->count; i++) {
        struct entry *entry = &batch->entries[i];
        const struct actor by = {text_at(batch, entry->actor),
                                 .address = text_at(batch, entry->address)};
        const struct event_draft draft = {entry->type,
                                          text_at(batch, entry->target),
                                          text_at(batch, entry->user),
                                          text_at(batch, entry->device),
                                          entry->detail,
                                          entry->outcome};
        hash_chain_seal(&backlog->chain, entry->time, &by, &draft, &batch->sealed);
        entry->link = backlog->chain;
    }
    return NULL;
}

static void await_sealing(struct backlog *backlog)
{
    if (backlog->running)
        pthread_join(backlog->thread, NULL);
    backlog->running = false;
}

static void empty_batch(struct batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        json_decref(batch->entries[i].detail);
    batch->count = 0;
    buf_truncate(&batch->texts, 0);
    buf_truncate(&batch->sealed, 0);
}

static bool insert_batch(struct backlog *backlog, struct batch *batch, struct error *err)
{
    bool fine = true;
    const char *body = buf_text(&batch->sealed);
    for (size_t i = 0; fine && i < batch->count; i++) {
        const struct entry *entry = &batch->entries[i];
        fine = hash_chain_insert(backlog->store, &entry->link, entry->time, entry->type, body, err);
        const char *words = body + strlen(body) + 1;
        const size_t size = strlen(words) + 1;
        buf_add_bytes(&backlog->words, words, size);
        body = words + size;
    }
    empty_batch(batch);
    return fine;
}

/* Starts sealing the batch that was being filled, and inserts the one before it. */
static bool advance(struct backlog *backlog, struct error *err)
{
    await_sealing(backlog);
    struct batch *sealed = backlog->sealing;
    backlog->sealing = backlog->filling;
    backlog->filling = sealed;
    backlog->running = pthread_create(&backlog->thread, NULL, seal_batch, backlog) == 0;
    if (!backlog->running)
        seal_batch(backlog);
    return insert_batch(backlog, sealed, err) &&
           (backlog->words.length < INDEX_BATCH_BYTES ||
            store_index_events(backlog->store, &backlog->words, err));
}

bool backlog_add(struct backlog *backlog, const struct actor *by, struct event_draft draft,
                 struct error *err)
{
    struct batch *batch = backlog->filling;
    struct entry *entry = &batch->entries[batch->count++];
    *entry = (struct entry){store_now(backlog->store), draft.type, .detail = draft.detail,
                            draft.outcome};
    entry->actor = keep_text(batch, by->name);
    entry->address = keep_text(batch, by->address);
    entry->target = keep_text(batch, draft.target);
    entry->user = keep_text(batch, draft.user);
    entry->device = keep_text(batch, draft.device);
    return batch->count < BATCH_EVENTS || advance(backlog, err);
}

bool backlog_flush(struct backlog *backlog, struct error *err)
{
    if (!advance(backlog, err))
        return false;
    await_sealing(backlog);
    return insert_batch(backlog, backlog->sealing, err) &&
           store_index_events(backlog->store, &backlog->words, err);
}

void backlog_free(struct backlog *backlog)
{
    if (!backlog)
        return;
    await_sealing(backlog);
    for (size_t i = 0; i < COUNT(backlog->batches); i++) {
        empty_batch(&backlog->batches[i]);
        buf_free(&backlog->batches[i].texts);
        buf_free(&backlog->batches[i].sealed);
    }
    buf_free(&backlog->words);
    free(backlog);
}
