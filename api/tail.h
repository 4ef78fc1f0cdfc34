/* The portal's event stream. It reconnects by itself and resumes with no gap and no repeat. */
#pragma once

#include "api/client.h"

enum {
    TAIL_MOST_UNREAD_BYTES = 8 << 20
};

struct tail;

enum link_state {
    LINK_CONNECTING, /* nothing has been heard yet */
    LINK_LIVE,
    LINK_STALLED, /* connected, but heartbeats have stopped */
    LINK_RECONNECTING,
    LINK_ENDED, /* for a reason that retrying would not fix */
};

struct link {
    enum link_state state;
    int64_t last_heard;
    struct error error; /* why it is reconnecting or has ended */
};

struct tail_request {
    const char *filter; /* optional */
    const char *after;  /* optional: the seq to start after, in place of now */
    int backlog;        /* or start this many events back */
    bool changes_only;  /* for a role that may not read events */
    int64_t delay;      /* before it first connects */

    /* All are optional. None may stop the tail. */
    void (*event)(void *context, json_t *event);
    void (*changed)(void *context, const char *resource);
    void (*link_changed)(void *context, const struct link *link);
    void *context;
};

struct tail *tail_start(struct api *api, const struct tail_request *request);
void tail_stop(struct tail *tail);
const struct link *tail_link(const struct tail *tail);
