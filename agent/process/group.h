/* A process group holds every process that one connection ever started. It is a cgroup or a PID
 * namespace, not a POSIX process group. It lasts as long as any of its processes, and a record on
 * disk lets a later agent find it. The record is not synced, since a crash ends the processes
 * too. */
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
    int info;     /* bwrap's --info-fd file, until it has been read */
    pid_t leader; /* the agent's child; 0 once it has been reaped */
    int leader_fd;
    int proxy_socket; /* set if the group has its own network namespace */
    bool dying;

    /* Runs once, when the leader has ended. While it is set, even an empty group is kept. */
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
    void (*emptied)(void *context); /* a group has gone; the callback must not touch any group */
    void *context;
};

struct group_launch {
    const char *id;
    const struct strlist *argv; /* starts with bwrap, unless `enter` is set */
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

/* If this fails, whatever was started is killed, and no input may be sent to the command. */
struct process_group *group_start(struct process_groups *groups, const struct group_launch *launch,
                                  struct error *err);

/* Finds and records the group's init, if it has one. Call it after the command's first output, and
 * before sending it any input. */
bool group_record_init(struct process_group *group, struct error *err);

bool group_set_device(struct process_group *group, const char *device, struct error *err);

/* Allows the group to be freed once it is empty, which is never before the loop's next turn. */
void group_release(struct process_group *group);

/* Returns how many processes it held; 0 if it was dying already. */
int64_t group_kill(struct process_group *group);

bool group_is_infra(const struct process_group *group);
