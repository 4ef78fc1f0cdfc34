/* Connected folders. The portal asks for them; only agent.conf says where they may come from. Each
 * is opened on a thread of its own, since it may be on a mount that hangs. */
#pragma once

#include "agent/process/child.h"
#include "agent/process/offload.h"
#include "agent/settings.h"
#include "base/json.h"

struct folder_slot {
    struct folders *folders;
    struct offload opening;
    int fd;        /* or -1 */
    char *refusal; /* why there is no descriptor; NULL until that is known */
};

/* The caller sets the first four. */
struct folders {
    struct loop *loop;
    const struct agent_settings *settings;
    void (*settled)(void *context); /* a folder has been opened or refused for the first time */
    void *context;

    json_t *wanted;
    struct folder_slot slots[CHILD_MOST_MORE];
    size_t count;
};

/* Starts to open the wanted folders, unless it has already. True once each is open or refused. */
bool folders_open(struct folders *folders, json_t *wanted);

/* Opens them again, in case one was replaced. The present descriptors are used until then. */
void folders_reopen(struct folders *folders);
void folders_close(struct folders *folders);

/* Adds bwrap's options for the open folders, and lends their descriptors until the loop's next
 * turn. Returns the wanted list, which the caller owns, with a `refused` member that says why in
 * each folder that was left out. */
json_t *folders_connect(const struct folders *folders, struct strlist *argv,
                        struct descriptors *lent);
