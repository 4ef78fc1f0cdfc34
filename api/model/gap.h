/* A gap is something that a receipt or a timeline cannot vouch for. Both list theirs under
 * `not_known`, each as {kind, subject, since, until, reason}. */
#pragma once

#include "base/json.h"

enum gap_kind {
    GAP_VM_UNCONFIRMED,
    GAP_OTHER_LAPTOPS,
    GAP_FILES,
    GAP_LOST_PERIOD,
    GAP_SOURCE_NOT_SET_UP,
    GAP_SOURCE_FAILING,
    GAP_SOURCE_BEHIND,
    GAP_VM_OUT_OF_CONTACT,
    GAP_REPORTS_SPOOLED,
    GAP_EVENTS_ARCHIVED,
    GAP_SESSIONS_DELETED,
    GAP_NOT_CHECKED, /* the portal did not say which gaps it has */
    GAP_KINDS,
};

struct gap {
    enum gap_kind kind;
    const char *subject;  /* a VM's name, or "portal", "model_calls", "events" or "sessions" */
    int64_t since, until; /* 0 where the gap has no such end */
};

/* Appends the gap to the list. The format gives its reason, as a whole sentence. */
void gap_add(json_t *list, struct gap gap, const char *format, ...) PRINTF(3, 4);

/* GAP_KINDS for a kind that this program does not know. */
enum gap_kind gap_kind_of(const json_t *gap);
