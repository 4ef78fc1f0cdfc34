/* Where sshd and its sessions find things, in their own mount namespace. */
#pragma once

#define INSIDE "/run/sandbox-agent"
#define INSIDE_BIN INSIDE "/bin"
#define INSIDE_ETC INSIDE "/etc" /* sshd's folder */
#define INSIDE_HOME INSIDE "/home"
#define INSIDE_TMUX INSIDE "/tmux"

#define SSHD_CONFIG_FILE "sshd_config"
#define TRANSFER_POLICY_FILE "transfer"
