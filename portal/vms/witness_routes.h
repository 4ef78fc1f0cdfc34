/* The signed statements that go to and from agents in a sync. See portal/vms/witness_store.h. */
#pragma once

#include "portal/dispatch/call.h"

/* Applies the request's statement if the store has lost it. That sets `needs_writer` on a reader.
 */
bool witness_take(struct call *call, struct error *err);

/* The same for a VM that the store lacks, because it was added in the period that is lost. */
route_handler witness_take_from_unknown_vm;

/* Adds a new statement to the reply, which holds the VM's whole state, if the agent needs one. */
bool witness_add_to_reply(struct call *call, struct error *err);
