/* Walking the audit chain event by event, in constant memory, and naming what is wrong with it. */
#pragma once

#include "api/model/checkpoint.h"

#define AUTO_WALK AUTO(walk_free)

enum {
    MOST_FAULTS_LISTED = 50
};

enum fault {
    FAULT_EDITED,
    FAULT_REMOVED,
    FAULT_MOVED,
    FAULT_ADDED,
    FAULT_CUT_OFF,
    FAULT_REPLACED,
    FAULT_MISFILED, /* the event is whole, but filters do not treat it as what it says */
    FAULT_FORGED,
};

/* A source of hashes that the chain once had. */
struct witness {
    int64_t agreed; /* the last event on which it and the chain agree */
    bool differs;
};

/* Zero-initialised means before the first event. */
struct walk {
    int64_t seq;
    char *hash;          /* as that event carries it; NULL is "" */
    char *due_hash;      /* as it should be, if that differs */
    bool unanchored;     /* the next event has nothing to be checked against */
    bool signer_unknown; /* why a file could not be walked, if that is why */
    int64_t events;
    int64_t fault_count;
    json_t *faults; /* the first few, as {kind, first, last, text} */
};

void walk_free(struct walk *walk);

/* Takes the next event: its seq, its bytes, their parsed form (or NULL), and the hash that it
 * carries. True if it is sound. */
bool walk_step(struct walk *walk, int64_t seq, const char *bytes, const json_t *event,
               const char *hash);

/* The same for an event as lists and streams give it, whose `hash` member it takes out. */
bool walk_step_listed(struct walk *walk, json_t *event);

/* Compares the latest event with the hash that a witness has for it. `who` and the checkpoint's
 * time name the witness: "the portal signed". */
void walk_compare(struct walk *walk, struct witness *witness, const char *hash, const char *who,
                  const json_t *checkpoint);

/* At the end: notes whether the checkpoint reaches further than the chain did. */
void walk_expect_end(struct walk *walk, const char *who, const json_t *checkpoint);

/* The text follows "event 7 " or "events 7 to 9 ". */
void walk_note(struct walk *walk, enum fault kind, int64_t first, int64_t last, const char *format,
               ...) PRINTF(5, 6);

/* The text of the first fault. */
const char *walk_first_fault(const struct walk *walk);
