#include "base/tabular/input.h"

#include "base/buf.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum {
    BLOCK_BYTES = 1 << 16
};

struct input {
    char *name;
    gzFile file;
    int64_t size;
    int64_t unpacked;
    bool ended;
    bool is_utf16;
    iconv_t decoder;
    struct buf undecoded; /* half a character, at the end of a block */
    struct buf text;
    size_t skipped;
};

static bool decode(struct input *input, struct error *err)
{
    char *from = input->undecoded.data;
    size_t left = input->undecoded.length;
    size_t room = 2 * left;
    AUTO_FREE char *decoded = xcalloc(room + 1, 1);
    char *to = decoded;
    if (left && iconv(input->decoder, &from, &left, &to, &room) == (size_t)-1 &&
        (errno != EINVAL || input->ended)) {
        error_set(err, ERROR_FAILED, "%s is not valid UTF-16: %s", input->name,
                  errno == EINVAL ? "it ends in the middle of a character" : strerror(errno));
        return advise(err, "Save it again as UTF-8.");
    }
    buf_add_bytes(&input->text, decoded, (size_t)(to - decoded));
    buf_drop_front(&input->undecoded, input->undecoded.length - left);
    return true;
}

static bool check_unpacked(const struct input *input, struct error *err)
{
    if (input->unpacked <= INPUT_FREE_UNPACKED_BYTES || gzdirect(input->file))
        return true;
    if (!input->size && input->unpacked > INPUT_MOST_PIPED_UNPACKED_BYTES)
        error_set(err, ERROR_FAILED, "%s unpacks to more than %d GiB", input->name,
                  (int)(INPUT_MOST_PIPED_UNPACKED_BYTES >> 30));
    else if (input->size && input->unpacked / INPUT_MOST_RATIO > input_position(input))
        error_set(err, ERROR_FAILED, "%s unpacks to more than %d times its size", input->name,
                  INPUT_MOST_RATIO);
    else
        return true;
    return advise(err, "If you trust it, unpack it first.");
}

static bool read_block(struct input *input, struct error *err)
{
    char block[BLOCK_BYTES];
    const int length = gzread(input->file, block, sizeof block);
    int status = Z_OK;
    gzerror(input->file, &status);
    if (status == Z_ERRNO)
        return fail(err, ERROR_FAILED, "cannot read %s: %s", input->name, strerror(errno));
    if (length < 0 || (length == 0 && status != Z_OK)) {
        error_set(err, ERROR_FAILED, "%s is a gzip file that is cut short or damaged", input->name);
        return advise(err, "Download or copy it again.");
    }
    input->ended = length == 0;
    input->unpacked += length;
    if (!check_unpacked(input, err))
        return false;
    buf_add_bytes(input->is_utf16 ? &input->undecoded : &input->text, block, (size_t)length);
    return !input->is_utf16 || decode(input, err);
}

static bool read_mark(struct input *input, struct error *err)
{
    const char *start = buf_text(&input->text);
    if (text_starts_with(start, "PK\3\4") || text_starts_with(start, "\xd0\xcf\x11\xe0")) {
        error_set(err, ERROR_FAILED, "%s is a workbook or a zip archive, not text", input->name);
        return advise(err, "Unpack it, or save the sheet as CSV UTF-8.");
    }
    if (text_starts_with(start, "\xef\xbb\xbf"))
        input->skipped = 3;
    if (!text_starts_with(start, "\xff\xfe") && !text_starts_with(start, "\xfe\xff"))
        return true;

    input->decoder = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)input->decoder == -1)
        return fail(err, ERROR_FAILED, "cannot convert %s from UTF-16: %s", input->name,
                    strerror(errno));
    input->is_utf16 = true;
    input->undecoded = input->text;
    input->text = (struct buf){0};
    return decode(input, err);
}

struct input *input_open(const char *path, struct error *err)
{
    const bool piped = text_equal(path, "-");
    const int fd =
        piped ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        error_set(err, ERROR_FAILED, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    struct input *input = xcalloc(1, sizeof *input);
    input->name = xstrdup(piped ? "standard input" : path);
    struct stat about;
    if (fstat(fd, &about) == 0 && S_ISREG(about.st_mode))
        input->size = about.st_size;
    input->file = gzdopen(fd, "rb");
    if (!input->file)
        fatal("out of memory");
    if (read_block(input, err) && read_mark(input, err))
        return input;
    input_close(input);
    return NULL;
}

void input_close(struct input *input)
{
    if (!input)
        return;
    if (input->is_utf16)
        iconv_close(input->decoder);
    gzclose(input->file);
    buf_free(&input->undecoded);
    buf_free(&input->text);
    free(input->name);
    free(input);
}

const char *input_name(const struct input *input)
{
    return input->name;
}

bool input_peek(struct input *input, size_t wanted, struct piece *next, struct error *err)
{
    while (input->text.length - input->skipped < wanted && !input->ended) {
        buf_drop_front(&input->text, input->skipped);
        input->skipped = 0;
        if (!read_block(input, err))
            return false;
    }
    next->bytes = buf_text(&input->text) + input->skipped;
    next->length = input->text.length - input->skipped;
    return true;
}

void input_skip(struct input *input, size_t length)
{
    input->skipped += length;
}

int64_t input_position(const struct input *input)
{
    return GREATER(gzoffset(input->file), 0);
}

int64_t input_size(const struct input *input)
{
    return input->size;
}

char *input_read_text(const char *path, struct error *err)
{
    struct input *input = input_open(path, err);
    struct piece all = {0};
    char *text = NULL;
    if (input && input_peek(input, FILE_MAX_BYTES + 1, &all, err)) {
        if (all.length <= FILE_MAX_BYTES && !memchr(all.bytes, '\0', all.length)) {
            text = xstrndup(all.bytes, all.length);
        } else {
            error_set(err, ERROR_FAILED, "%s is %s", input->name,
                      all.length > FILE_MAX_BYTES ? "larger than 1 MiB" : "not a plain text file");
            error_set_next(err, "Check that it is the right file, saved as UTF-8 text.");
        }
    }
    if (!text && !err->next)
        error_set_next(err, "Check the path and its permissions.");
    input_close(input);
    return text;
}
