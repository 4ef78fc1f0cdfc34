/* Claude Code's telemetry, in the shape of a capture from version 2.1. The site owns each text. */
#pragma once

#include "tests/support/laptop.h"

#define SECRET_PROMPT "the merger closes on Friday"

/* A body for /v1/logs: a prompt, and then `count` calls of that model at that time, numbered from
 * `first`. Each has 100 tokens in, 20 out, 3,000 read from the cache and 400 written to it. */
const char *telemetry_batch(struct site *site, const char *model, int64_t time, int first,
                            int count, int64_t micros_each);

/* A shell command that posts the body from a session and prints the status. */
const char *telemetry_command(struct site *site, const char *body, const char *curl_options);

/* Posts it from the laptop's session, and fails unless the agent takes it. */
void telemetry_post(const struct laptop *laptop, const char *body);
