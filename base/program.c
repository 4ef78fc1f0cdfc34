#include "base/program.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char *started_as = "";

char *program_sibling(const char *name)
{
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    if (!self && strchr(started_as, '/'))
        self = realpath(started_as, NULL);
    AUTO_FREE char *beside = self ? path_join(dirname(self), name) : NULL;
    return beside && file_exists(beside) ? string_take(&beside) : xstrdup(name);
}

void program_start(const char *argv0)
{
    started_as = argv0;
    /* Otherwise a key file or socket could be opened as standard output. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            fatal("cannot open /dev/null");
    signal(SIGPIPE, SIG_IGN);
    text_use_utf8();
    tzset();
}

bool program_flush(struct error *err)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    if (errno != EPIPE && err->code == ERROR_NONE)
        error_set(err, ERROR_FAILED, "cannot write the output: %s", strerror(errno));
    clearerr(stdout);
    return false;
}

int program_finish(const char *name, struct error *err)
{
    program_flush(err);
    if (err->code == ERROR_USAGE && !err->next)
        error_set_next(err, "See '%s --help'.", name);
    return (int)error_report(name, err);
}

static void print_help(const struct program *program)
{
    AUTO_BUF struct buf help = {0};
    buf_printf(&help, "%s: %s\n", program->name, program->summary);
    for (size_t i = 0; i < program->verb_count; i++) {
        const struct verb *verb = &program->verbs[i];
        buf_printf(&help, "\n%s %s\n  %s\n", program->name, verb->usage, verb->summary);
        options_describe(&help, verb->options);
    }
    buf_add(&help, "\nOptions\n");
    options_describe(&help, program->options);
    printf("%s\nMore: man %s\n", buf_text(&help), program->name);
}

static const struct verb *check_operands(const struct verb *verb, const struct strlist *words,
                                         struct error *err)
{
    const size_t expected = verb->name ? 1 : 0;
    if (words->count <= expected || verb->takes_operands)
        return verb;
    error_set(err, ERROR_USAGE, "unexpected argument \"%s\"", words->items[expected]);
    return NULL;
}

static const struct verb *find_verb(const struct program *program, const struct strlist *words,
                                    struct error *err)
{
    AUTO_BUF struct buf names = {0};
    for (const struct verb *verb = program->verbs; verb < program->verbs + program->verb_count;
         verb++) {
        if (!verb->name || (words->count && text_equal(words->items[0], verb->name)))
            return check_operands(verb, words, err);
        buf_join(&names, ", ", verb->name);
    }
    if (words->count)
        error_set(err, ERROR_USAGE, "unknown command \"%s\"", words->items[0]);
    else
        error_set(err, ERROR_USAGE, "no command was given");
    error_set_next(err, "The commands are: %s. See '%s --help'.", buf_text(&names), program->name);
    return NULL;
}

static void run(const struct program *program, const struct arguments *arguments, struct error *err)
{
    if (arguments_value(arguments, &option_help)) {
        print_help(program);
        return;
    }
    if (arguments_value(arguments, &option_version)) {
        printf("%s %s\n", program->name, VERSION);
        return;
    }
    const struct verb *verb = find_verb(program, &arguments->words, err);
    if (verb &&
        arguments_allow(arguments, program->options, verb->options,
                        verb->name ? verb->name : program->name, err) &&
        arguments_check_repeats(arguments, verb->repeatable, err))
        verb->run(arguments, err);
}

int program_main(const struct program *program, int argc, char **argv)
{
    program_start(argv[0]);
    struct option_set known = {0};
    option_set_add(&known, program->options);
    for (size_t i = 0; i < program->verb_count; i++)
        option_set_add(&known, program->verbs[i].options);

    AUTO_ERROR struct error err = {0};
    AUTO_ARGUMENTS struct arguments arguments = {0};
    if (arguments_parse(&arguments, &known, argv + 1, (size_t)argc - 1, &err))
        run(program, &arguments, &err);
    free(known.items);
    return program_finish(program->name, &err);
}
