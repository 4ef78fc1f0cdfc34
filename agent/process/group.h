/* A process group holds every process that one connection ever started, in a cgroup or a PID
 * namespace. It lasts as long as any of them does, and a record on disk lets a later agent find it.
 */
#pragma once

#include "agent/process/child.h"
#include "agent/process/init.h"
#include "base/error.h"
#include "base/loop.h"
#include "base/strlist.h"

/* The device of a group that belongs to the sandbox itself, and to no session. It is stored in the
 * group's record. No real device can have this id. */
#define INFRA_DEVICE "(keeper)"

struct process_group {
    struct process_groups *groups;
    char *id;     /* the session's */
    char *device; /* NULL until the login is known */
    char *cgroup; /* NULL if a PID namespace holds it */
    int events;   /* of the cgroup */
    struct init init;
    int info;     /* where bwrap names the init, until that has been read */
    pid_t leader; /* the agent's child; 0 once it has been reaped */
    int leader_fd;
    int proxy_socket; /* to the proxy, if the process group has a network of its own */
    bool dying;

    /* While this is set the process group stays, even empty. It runs once, when the leader has
     * ended. */
    void (*leader_ended)(void *context);
    void *context;
    struct process_group *next;
};

struct process_groups {
    struct loop *loop;
    char *folder;
    char *boot;
    struct process_group *first;
    struct timer retry;
    void (*emptied)(
        void *context); /* a process group has gone; it must not touch any process group */
    void *context;
};

struct group_launch {
    const char *id;
    const struct strlist *argv; /* unless it enters, bwrap, which may write to CHILD_EXTRA_FD */
    int input, output, errors;
    int enter;                 /* as for a child */
    const char *parent_cgroup; /* NULL if the command makes a PID namespace */
    bool has_init;
    const struct descriptors *more;
    const struct strlist *other_cgroups; /* optional: joined as well as its own */
};

/* Takes over the process groups that earlier agents left. The caller has set loop, emptied and
 * context. */
bool groups_open(struct process_groups *groups, const char *agent_folder, struct error *err);

/* Leaves the processes running. */
void groups_close(struct process_groups *groups);

struct process_group *groups_find(const struct process_groups *groups, const char *id);
bool groups_are_dying(const struct process_groups *groups);

/* If this fails, no byte may reach the command; whatever was started is killed. */
struct process_group *group_start(struct process_groups *groups, const struct group_launch *launch,
                                  struct error *err);

/* Call it once the command has shown life, and before anything is sent to it. */
bool group_record_init(struct process_group *group, struct error *err);

bool group_set_device(struct process_group *group, const char *device, struct error *err);

/* Lets the process group go once it is empty. It is never freed before the loop's next turn. */
void group_release(struct process_group *group);

/* Returns how many processes it held; 0 if it was dying already. */
int64_t group_kill(struct process_group *group);

bool group_is_infra(const struct process_group *group);
