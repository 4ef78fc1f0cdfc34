#include "tui/cli/output.h"

#include "base/file.h"
#include "base/program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

bool output_names_csv(const char *path)
{
    const char *ending = path ? strrchr(path, '.') : NULL;
    return ending && strcasecmp(ending, ".csv") == 0;
}

static bool fail_to_write(const struct output *output, struct error *err)
{
    error_set(err, ERROR_FAILED, "cannot write %s: %s", output->path, strerror(errno));
    return advise(err, "Check the folder, its permissions and the space on its disk.");
}

static bool check_new(const char *path, struct error *err)
{
    if (!file_exists(path))
        return true;
    error_set(err, ERROR_FAILED, "%s exists", path);
    return advise(err, "It was left alone. Name a new file.");
}

bool output_open(struct output *output, const char *path, enum format format, struct error *err)
{
    output->printer.format = format;
    if (!path || !check_new(path, err))
        return !path;
    output->path = xstrdup(path);
    AUTO_FREE char *draft = xasprintf("%s.part-XXXXXX", path);
    const int fd = mkstemp(draft);
    if (fd < 0)
        return fail_to_write(output, err);
    output->draft = string_take(&draft);
    if (!(output->printer.to = fdopen(fd, "w")))
        fatal("out of memory");
    return true;
}

bool output_add(struct output *output, const struct resource *resource, const json_t *rows)
{
    printer_rows(&output->printer, resource, rows, true);
    return !ferror(output->path ? output->printer.to : stdout);
}

bool output_finish(struct output *output, struct error *err)
{
    FILE *file = output->printer.to;
    if (!output->path)
        return program_flush(err);
    if (fflush(file) != 0 || ferror(file) || fsync(fileno(file)) != 0)
        return fail_to_write(output, err);
    if (!check_new(output->path, err))
        return false;
    if (rename(output->draft, output->path) != 0)
        return fail_to_write(output, err);
    string_release(&output->draft);
    return true;
}

void output_free(struct output *output)
{
    if (output->printer.to)
        fclose(output->printer.to);
    if (output->draft)
        unlink(output->draft);
    free(output->draft);
    free(output->path);
    *output = (struct output){0};
}
