#pragma once

#include "base/json.h"

/* This machine's name, serial, model and os, as far as an ordinary user can learn them. */
json_t *machine_describe(void);
