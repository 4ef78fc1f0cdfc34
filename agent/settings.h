/* The agent's folder, and agent.conf in it. */
#pragma once

#include "base/config.h"

#define AUTO_SETTINGS AUTO(agent_settings_free)

#define AGENT_SETTINGS_FILE "agent.conf"
#define AGENT_AUTHORITIES_FILE "ca.pem"
#define AGENT_IDENTITY_FILE "vm.pem"
#define AGENT_SPOOL_FILE "spool.json"
#define AGENT_LIFECYCLE_FILE "life.json"
#define AGENT_RESERVE_FILE "reserve"
#define AGENT_GROUPS_FOLDER "cells"
#define AGENT_ETC_FOLDER "etc"
#define AGENT_HOME_FOLDER "home"
#define AGENT_SET_ASIDE_FOLDER "set-aside"
#define AGENT_TMP_FOLDER "tmp"
#define AGENT_TMUX_FOLDER "tmux"

/* All that sshd reads. It is the one part of the folder that a sandbox sees, read-only. */
#define AGENT_SSHD_FOLDER "sshd"
#define HOST_KEY_FILE "host_key"
#define HOST_PUBLIC_KEY_FILE "host_key.pub"
#define HOST_CERTIFICATE_FILE "host_key-cert.pub"

#define ROOT_SEPARATORS ":"

struct agent_settings {
    char *folder; /* absolute */
    char *sshd_folder;

    char *portal;
    char *kind;
    char *account;
    char *sshd;
    char *cgroups;
    int64_t uid;
    char *listen;
    char *firewall;
    char *folder_roots;
    char *google_credentials;
    char *attached_account;
    char *log_level;
};

/* Makes the folder, if need be, and closes it to all but this user. */
bool agent_settings_prepare(struct agent_settings *settings, const char *folder, struct error *err);

/* Reads agent.conf, after writing one that holds the defaults if there is none. */
bool agent_settings_load(struct agent_settings *settings, struct error *err);

/* Reads the folder's agent.conf, and fails also for settings that clash and for paths that cannot
 * be used. It changes nothing. */
bool agent_settings_check(const char *folder, struct error *err);

/* Writes agent.conf with the settings as they now are. */
bool agent_settings_save(const struct agent_settings *settings, struct error *err);
void agent_settings_free(struct agent_settings *settings);

/* Returns a user id for a new container that no agent in a sibling folder uses. */
int64_t agent_choose_uid(const struct agent_settings *settings);

/* True if sessions may get tokens for the machine's service account from the metadata server. */
bool agent_allows_attached_account(const struct agent_settings *settings);

/* Locks the folder against other agents. Returns the descriptor that holds the lock, or -1. */
int agent_lock(const struct agent_settings *settings, struct error *err);
