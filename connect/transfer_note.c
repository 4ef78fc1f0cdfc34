#include "connect/transfer_note.h"

#include "base/file.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Both programs end ssh's command line with the subsystem's name. */
#ifdef __linux__
static bool runs_sftp(pid_t ssh)
{
    static const char ending[] = "\0sftp";
    AUTO_ERROR struct error unreadable = {0};
    AUTO_FREE char *path = xasprintf("/proc/%ld/cmdline", (long)ssh);
    size_t length = 0;
    AUTO_FREE char *words = file_read_bytes(path, &length, &unreadable);
    return words && length > sizeof ending &&
           memcmp(words + length - sizeof ending, ending, sizeof ending) == 0;
}
#else
static bool runs_sftp(pid_t ssh)
{
    static const char ending[] = " sftp\n";
    AUTO_FREE char *command = xasprintf("ps -ww -o args= -p %ld 2>/dev/null", (long)ssh);
    FILE *ps = popen(command, "r");
    if (!ps)
        return false;
    AUTO_FREE char *line = NULL;
    const ssize_t length = getline(&line, &(size_t){0}, ps);
    pclose(ps);
    return length > (ssize_t)strlen(ending) && text_equal(line + length - strlen(ending), ending);
}
#endif

void transfer_note_print(const char *vm, const char *policy)
{
    const bool is_off = text_equal(policy, "off");
    if ((is_off || text_equal(policy, "upload")) && runs_sftp(getppid()))
        fprintf(stderr,
                is_off ? "Note: your security team has turned file transfer off for %s.\n"
                       : "Note: your security team lets files be copied to %s, but not from it.\n",
                vm);
}
