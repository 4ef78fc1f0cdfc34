/* What a laptop's calls leave behind for the diagnosis. */
#pragma once

#include "portal/diagnosis/try_store.h"
#include "portal/dispatch/call.h"

/* For a route's `on_failure`. */
failure_handler note_failed_renewal, note_failed_ssh;

/* What records this failure for the diagnosis, or NULL if the caller is not an active laptop. */
failure_handler *failure_handler_for(const struct call *call, const struct error *failure);

/* Notes the try, and the laptop's clock if the request gave it. */
bool call_note_try(struct call *call, enum try_stage stage, struct try try, struct error *err);
