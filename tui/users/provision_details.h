/* Google Cloud in words. */
#pragma once

#include "tui/command/describe.h"

describe_fn describe_provisioning;
/* For a person's page: nothing, unless it is under way or has failed. */
describe_fn describe_unfinished_provisioning;
/* Takes a list. Nothing, if that is empty. */
describe_fn describe_sources;
bool sources_have_error(const json_t *sources);
