/* Telling someone who runs scp or sftp what the transfer policy is. sshd discards what the SFTP
 * server writes to standard error, and OpenSSH's clients show a refusal only as "Permission
 * denied", so the reason has to come from the laptop's side. */
#pragma once

/* For a ProxyCommand. If its ssh was started for SFTP and the policy refuses anything, this
 * says so on standard error. */
void transfer_note_print(const char *vm, const char *policy);
