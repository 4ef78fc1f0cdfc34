/* Running sandbox-admin's commands as a script would. The site owns what comes back. */
#pragma once

#include "tests/support/site.h"

/* Fails the test on any other exit code. Returns standard output, or for a failure the error. */
#define ADMIN_EXITS(code, caller, ...) admin_run(caller, code, WORDS("sandbox-admin", __VA_ARGS__))
#define ADMIN(caller, ...) ADMIN_EXITS(EXIT_DONE, caller, __VA_ARGS__)
#define ADMIN_JSON(caller, ...) admin_parse(caller, ADMIN(caller, __VA_ARGS__, "-o", "json"))

/* An environment that signs in as the caller. */
struct admin_settings {
    const char *variables[5];
};

struct admin_settings admin_settings(const struct caller *caller);
struct process admin_start(const struct caller *caller, const char *const *argv);
const char *admin_run(const struct caller *caller, int exit_code, const char *const *argv);
json_t *admin_parse(const struct caller *caller, const char *text);
