#include "connect/transfer_note.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Both programs end ssh's command line with the subsystem's name. POSIX has only ps to read it. */
static bool runs_sftp(pid_t ssh)
{
    static const char ending[] = " sftp\n";
    AUTO_FREE char *command = xasprintf("ps -ww -o args= -p %ld 2>/dev/null", (long)ssh);
    FILE *ps = popen(command, "r"); /* NOLINT(cert-env33-c): only a number goes into it */
    if (!ps)
        return false;
    AUTO_FREE char *line = NULL;
    const ssize_t length = getline(&line, &(size_t){0}, ps);
    pclose(ps);
    return length > (ssize_t)strlen(ending) && text_equal(line + length - strlen(ending), ending);
}

void transfer_note_print(const char *vm, const char *policy)
{
    const bool is_off = text_equal(policy, "off");
    const pid_t ssh = getppid();
    if ((!is_off && !text_equal(policy, "upload")) || fork() != 0)
        return;
    if (runs_sftp(ssh))
        fprintf(stderr,
                is_off ? "Note: your security team has turned file transfer off for %s.\n"
                       : "Note: your security team lets files be copied to %s, but not from it.\n",
                vm);
    _exit(0);
}
