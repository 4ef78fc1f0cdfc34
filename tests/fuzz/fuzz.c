#include "tests/fuzz/fuzz.h"

#include "base/buf.h"
#include "base/file.h"
#include "base/program.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static char *folder;

int LLVMFuzzerInitialize(UNUSED int *argc, char ***argv)
{
    setenv("TZ", "EET-2EEST,M3.5.0/3,M10.5.0/4", 1);
    program_start(**argv);
    return 0;
}

/* The copy has no room to spare, so that ASan sees a read past the terminator. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    AUTO_FREE char *copy = xcalloc(length + 1, 1);
    memcpy(copy, bytes, length);
    fuzz((struct piece){copy, length});
    return 0;
}

const char *fuzz_file(struct piece content)
{
    static int fd;
    static char *path;
    if (!path) {
        fd = memfd_create("input", 0);
        path = xasprintf("/proc/self/fd/%d", fd);
    }
    REQUIRE(ftruncate(fd, 0) == 0);
    REQUIRE(pwrite(fd, content.bytes, content.length, 0) == (ssize_t)content.length);
    return path;
}

static void remove_folder(void)
{
    folder_remove(folder);
}

const char *fuzz_folder(void)
{
    AUTO_ERROR struct error err = {0};
    if (!folder) {
        folder = folder_create_temporary("sandbox-fuzz", &err);
        REQUIRE(folder && atexit(remove_folder) == 0);
    }
    return folder;
}

bool fuzz_outcome(bool done, struct error *err)
{
    REQUIRE(done || (err->code != ERROR_NONE && err->cause && *err->cause));
    error_clear(err);
    return done;
}

bool is_utf8(const char *text)
{
    while (*text)
        if (text_next(&text) < 0)
            return false;
    return true;
}
