#include "portal/backup/backup_file.h"

#include "base/file.h"
#include "base/text.h"
#include "portal/backup/envelope.h"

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

static void digest_release(EVP_MD_CTX **digest)
{
    EVP_MD_CTX_free(*digest);
}

static EVP_MD_CTX *digest_new(void)
{
    EVP_MD_CTX *digest = EVP_MD_CTX_new();
    if (!digest || EVP_DigestInit(digest, EVP_sha256()) != 1)
        fatal("cannot hash a file: %s", pki_failure());
    return digest;
}

static struct sha256_hex digest_text(EVP_MD_CTX *digest)
{
    unsigned char bytes[32] = {0};
    struct sha256_hex sum;
    EVP_DigestFinal(digest, bytes, NULL);
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(sum.text + 2 * i, 3, "%02x", bytes[i]);
    return sum;
}

/* Reads the first `length` bytes into the digest, and into the envelope if there is one. */
static bool hash_file(FILE *file, const char *path, int64_t length, EVP_MD_CTX *digest,
                      struct envelope *envelope, struct error *err)
{
    char block[BLOCK_BYTES];
    rewind(file);
    for (size_t size; (size = (size_t)LESSER(length, BLOCK_BYTES)) > 0; length -= (int64_t)size) {
        if (fread(block, 1, size, file) != size)
            return fail_on_file(err, "read", path);
        EVP_DigestUpdate(digest, block, size);
        if (envelope && !envelope_write(envelope, block, size, err))
            return false;
    }
    return true;
}

bool backup_file_seal(struct temporary_file *temporary, const char *store_path,
                      const json_t *manifest, EVP_PKEY *recipient, struct sha256_hex *sum,
                      struct error *err)
{
    AUTO(file_close) FILE *store = fopen(store_path, "re");
    if (!store)
        return fail_on_file(err, "read", store_path);
    const int64_t store_bytes = size_of(store);
    AUTO(digest_release) EVP_MD_CTX *digest = digest_new();
    AUTO_ENVELOPE struct envelope envelope = {0};
    if (!envelope_begin(&envelope, temporary, recipient, err) ||
        !hash_file(store, store_path, store_bytes, digest, &envelope, err))
        return false;

    AUTO_WIPE char *text = json_encode(manifest);
    EVP_DigestUpdate(digest, text, strlen(text));
    *sum = digest_text(digest);
    AUTO_FREE char *line = xasprintf(LAST_LINE, store_bytes, sum->text);
    return envelope_write(&envelope, text, strlen(text), err) &&
           envelope_write(&envelope, line, strlen(line), err) && envelope_finish(&envelope, err);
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

static bool copy_unencrypted(FILE *file, const char *path, FILE *plain, const char *plain_path,
                             struct error *err)
{
    char line[LAST_LINE_BYTES + 1] = "";
    int64_t store_bytes = 0;
    if (!read_last_line(file, path, line, &store_bytes, err))
        return false;
    rewind(file);
    char block[BLOCK_BYTES];
    for (size_t size, blocks = 1; (size = fread(block, 1, sizeof block, file)) > 0; blocks++)
        if (fwrite(block, size, 1, plain) != 1 ||
            (blocks % BLOCKS_PER_SYNC == 0 && fdatasync(fileno(plain)) != 0))
            return fail_on_file(err, "write", plain_path);
    return !ferror(file) || fail_on_file(err, "read", path);
}

/* Writes the backup, without any encryption, to an empty file. */
static bool unpack(const char *path, EVP_PKEY *key, FILE *plain, const char *plain_path,
                   struct error *err)
{
    if (file_exists(path) && !file_is_ordinary(path))
        return fail(err, ERROR_USAGE, "%s is not a file", path);
    AUTO(file_close) FILE *file = fopen(path, "re");
    if (!file)
        return fail_on_file(err, "read", path);
    return (envelope_is_one(file) ? envelope_open(file, path, key, plain, plain_path, err)
                                  : copy_unencrypted(file, path, plain, plain_path, err)) &&
           (fflush(plain) == 0 || fail_on_file(err, "write", plain_path));
}

/* Checks what unpack wrote, and returns its manifest. */
static json_t *read_manifest(FILE *plain, const char *path, int64_t *store_bytes, struct error *err)
{
    char line[LAST_LINE_BYTES + 1] = "";
    AUTO(digest_release) EVP_MD_CTX *digest = digest_new();
    if (!read_last_line(plain, path, line, store_bytes, err) ||
        !hash_file(plain, path, size_of(plain) - LAST_LINE_BYTES, digest, NULL, err))
        return NULL;

    const struct sha256_hex sum = digest_text(digest);
    AUTO_FREE char *due = xasprintf(LAST_LINE, *store_bytes, sum.text);
    json_t *manifest = text_equal(line, due) && fseeko(plain, *store_bytes, SEEK_SET) == 0
                           ? json_loadf(plain, JSON_DISABLE_EOF_CHECK, NULL)
                           : NULL;
    if (!manifest)
        refuse_damaged(path, "is damaged: its checksum does not fit", err);
    json_set_text(manifest, "sha256", sum.text);
    return manifest;
}

json_t *backup_file_open(const char *path, EVP_PKEY *key, const char *store_path, struct error *err)
{
    const int fd = open(store_path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, FILE_PRIVATE);
    AUTO(file_close) FILE *plain = fd < 0 ? NULL : fdopen(fd, "r+");
    if (!plain) {
        fail_on_file(err, "write", store_path);
        return NULL;
    }
    int64_t store_bytes = 0;
    AUTO_JSON json_t *manifest = unpack(path, key, plain, store_path, err)
                                     ? read_manifest(plain, path, &store_bytes, err)
                                     : NULL;
    return manifest && ((ftruncate(fd, store_bytes) == 0 && fsync(fd) == 0) ||
                        fail_on_file(err, "write", store_path))
               ? json_incref(manifest)
               : NULL;
}

bool backup_file_decrypt(const char *path, EVP_PKEY *key, struct temporary_file *temporary,
                         struct error *err)
{
    int64_t store_bytes = 0;
    AUTO_JSON json_t *manifest = unpack(path, key, temporary->file, temporary->path, err) &&
                                         temporary_file_sync(temporary, err)
                                     ? read_manifest(temporary->file, path, &store_bytes, err)
                                     : NULL;
    return manifest != NULL;
}
