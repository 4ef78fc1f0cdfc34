#include "portal/backup/parcel.h"

#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TITLE "\nsandbox-portal backup "
#define FORMAT "01"
#define LAST_LINE TITLE FORMAT " %020" PRId64 " %s\n"

enum {
    LAST_LINE_BYTES = sizeof(TITLE FORMAT) - 1 + 1 + 20 + 1 + 64 + 1,
    BLOCK_BYTES = 1 << 16,
    BLOCKS_PER_SYNC = 32, /* one large sync would hold up a portal on the same disk */
};

static void file_close(FILE **file)
{
    if (*file)
        fclose(*file);
}

static int64_t size_of(FILE *file)
{
    struct stat status;
    return fstat(fileno(file), &status) == 0 ? status.st_size : 0;
}

/* Reads that many bytes into the digest, and into the copy if there is one. */
static bool pass(FILE *file, int64_t length, EVP_MD_CTX *digest, FILE *copy)
{
    char block[BLOCK_BYTES];
    for (size_t size; (size = (size_t)LESSER(length, BLOCK_BYTES)) > 0; length -= (int64_t)size)
        if (fread(block, 1, size, file) != size || EVP_DigestUpdate(digest, block, size) != 1 ||
            (copy && fwrite(block, 1, size, copy) != size) ||
            (copy && length / BLOCK_BYTES % BLOCKS_PER_SYNC == 0 && fdatasync(fileno(copy)) != 0))
            return false;
    return true;
}

/* Of the first `length` bytes, of which the first `copied` go to the copy too. */
static bool sum_up(FILE *file, int64_t length, FILE *copy, int64_t copied, struct sha256_hex *sum)
{
    unsigned char bytes[32];
    EVP_MD_CTX *digest = EVP_MD_CTX_new();
    const bool read = digest && EVP_DigestInit(digest, EVP_sha256()) == 1 &&
                      fseeko(file, 0, SEEK_SET) == 0 && pass(file, copied, digest, copy) &&
                      pass(file, length - copied, digest, NULL) &&
                      EVP_DigestFinal(digest, bytes, NULL) == 1;
    EVP_MD_CTX_free(digest);
    for (size_t i = 0; read && i < sizeof bytes; i++)
        snprintf(sum->text + 2 * i, 3, "%02x", bytes[i]);
    return read;
}

bool parcel_seal(struct draft *draft, const json_t *manifest, struct sha256_hex *sum,
                 struct error *err)
{
    FILE *file = draft->file;
    const int64_t store_bytes = size_of(file);
    if (fseeko(file, 0, SEEK_END) != 0 || json_dumpf(manifest, file, JSON_COMPACT) != 0)
        return fail_on_file(err, "write", draft->path);
    if (!draft_sync(draft, err))
        return false;
    if (!sum_up(file, size_of(file), NULL, 0, sum) || fseeko(file, 0, SEEK_END) != 0)
        return fail_on_file(err, "read back", draft->path);
    fprintf(file, LAST_LINE, store_bytes, sum->text);
    return draft_sync(draft, err);
}

static bool refuse_damaged(const char *path, const char *how, struct error *err)
{
    error_set(err, ERROR_FAILED, "%s %s", path, how);
    return advise(err, "Use another copy of it, or an earlier backup, as 'backup' wrote it.");
}

static bool read_last_line(FILE *file, const char *path, char *line, int64_t *store_bytes,
                           struct error *err)
{
    if (fseeko(file, -LAST_LINE_BYTES, SEEK_END) != 0 ||
        fread(line, LAST_LINE_BYTES, 1, file) != 1 || !text_starts_with(line, TITLE))
        return refuse_damaged(path, "is not a portal's backup, or its end was cut off", err);
    if (!text_starts_with(line, TITLE FORMAT " ")) {
        error_set(err, ERROR_FAILED, "%s was made by a newer sandbox-portal", path);
        return advise(err, "Restore it with that version.");
    }
    AUTO_FREE char *digits = xstrndup(line + strlen(TITLE FORMAT " "), 20);
    *store_bytes = strtoll(digits, NULL, 10);
    return (*store_bytes > 0 && *store_bytes < size_of(file) - LAST_LINE_BYTES) ||
           refuse_damaged(path, "is damaged: part of it is missing", err);
}

static bool unpack(FILE *file, const char *path, const char *store_path, int64_t store_bytes,
                   struct sha256_hex *sum, struct error *err)
{
    const int fd = open(store_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, FILE_PRIVATE);
    AUTO(file_close) FILE *store = fd < 0 ? NULL : fdopen(fd, "w");
    if (store && sum_up(file, size_of(file) - LAST_LINE_BYTES, store, store_bytes, sum) &&
        fflush(store) == 0 && fsync(fd) == 0)
        return true;
    return !store || !ferror(file) ? fail_on_file(err, "write", store_path)
                                   : fail_on_file(err, "read", path);
}

json_t *parcel_open(const char *path, const char *store_path, struct error *err)
{
    if (file_exists(path) && !file_is_ordinary(path)) {
        error_set(err, ERROR_USAGE, "%s is not a file", path);
        return NULL;
    }
    AUTO(file_close) FILE *file = fopen(path, "re");
    char line[LAST_LINE_BYTES + 1] = "";
    int64_t store_bytes = 0;
    struct sha256_hex sum;
    if (!file)
        fail_on_file(err, "read", path);
    if (!file || !read_last_line(file, path, line, &store_bytes, err) ||
        !unpack(file, path, store_path, store_bytes, &sum, err))
        return NULL;

    AUTO_FREE char *due = xasprintf(LAST_LINE, store_bytes, sum.text);
    json_t *manifest = text_equal(line, due) && fseeko(file, store_bytes, SEEK_SET) == 0
                           ? json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL)
                           : NULL;
    if (!manifest)
        refuse_damaged(path, "is damaged: its checksum does not fit", err);
    json_set_text(manifest, "sha256", sum.text);
    return manifest;
}
