/* An sshd for an installed demo, on a system that has none. */
#pragma once

/* Has apt download one and unpacks it in the folder, saying so on standard error. The result is its
 * path, which the caller frees, or NULL if none was needed or none could be had. */
char *sshd_fetch(const char *folder);
