/* Where sshd and its sessions find things, in their own mount namespace. */
#pragma once

#define INSIDE "/run/sandbox-agent"
#define INSIDE_BIN INSIDE "/bin"
#define INSIDE_ETC INSIDE "/etc" /* sshd's folder */
#define INSIDE_LOGIN INSIDE_ETC "/" LOGIN_FOLDER
#define INSIDE_HOME INSIDE "/home"
#define INSIDE_TMUX INSIDE "/tmux"
#define INSIDE_FOLDERS "/mnt" /* connected ones */

#define CLAUDE_FOLDER "claude-code" /* in sshd's folder, and linked from /etc */
#define SSHD_CONFIG_FILE "sshd_config"
#define TRANSFER_POLICY_FILE "transfer"
#define NOTICE_FILE "notice" /* text for the user, at each login */
#define LOGIN_FOLDER "login" /* a link to the agent, under the name of the account's real shell */
#define SHELL_FILE "shell"   /* the path of that shell */

/* The forced command of every login. The laptop's id follows it. */
#define SESSION_COMMAND "sandbox-session "

/* A format that takes the port. */
#define PROXY_URL "http://127.0.0.1:%u"
#define NOT_PROXIED "localhost,127.0.0.1,::1"
#define METADATA_ADDRESS "169.254.169.254"
