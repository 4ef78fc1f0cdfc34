/* The VMs of the person whose laptop is calling. */
#pragma once

#include "portal/dispatch/call.h"

/* Their rows, without what staff wrote of a stop. The caller owns the list. */
json_t *owner_vms(const struct call *call, struct error *err);

/* The row of the one that the body's `vm` names, or of their only one. The caller owns it. */
json_t *owner_choose_vm(const struct call *call, struct error *err);

/* Starts it, unless staff have stopped it, and replaces *row with how it now stands. */
bool owner_start_vm(struct call *call, json_t **row, struct error *err);
