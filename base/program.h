/* The framework for a small program: a table of verbs gives it parsing, --help and exit codes. */
#pragma once

#include "base/options.h"

#define VERSION "0.1.0"

struct verb {
    const char *name; /* NULL for the only verb of a program that takes none */
    const char *usage;
    const char *summary;
    const struct option_spec *const *options;
    bool (*run)(const struct arguments *arguments, struct error *err);
    bool takes_operands;                         /* the words after its own name */
    const struct option_spec *const *repeatable; /* those of its options that may be given twice */
};

struct program {
    const char *name;
    const char *summary;
    const struct option_spec *const *options; /* for every verb, with help and version */
    const struct verb *verbs;
    size_t verb_count;
};

/* What every main does first: UTF-8, no SIGPIPE, and standard descriptors that are open. */
void program_start(const char *argv0);

/* How to run another of these programs: by its path if it lies beside this one, or else by its
 * bare name, from the PATH. The caller frees the result. */
char *program_sibling(const char *name);

/* False once standard output takes no more. That is an error unless its reader has merely seen
 * enough, as head does. */
bool program_flush(struct error *err);

/* Reports the error, or output that could not be written, and gives main's result. */
int program_finish(const char *name, struct error *err);

int program_main(const struct program *program, int argc, char **argv);
