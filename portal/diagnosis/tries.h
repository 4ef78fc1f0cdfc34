/* What a laptop's calls leave behind for the diagnosis. */
#pragma once

#include "portal/dispatch/call.h"

/* The stage that a call which ended with that error counts as a failed try at, or TRY_NONE. */
enum try_stage call_failed_stage(const struct call *call, const struct error *failure);

/* Notes the try, and the laptop's clock if the request gave it. */
bool call_note_try(struct call *call, enum try_stage stage, struct try try, struct error *err);
