/* Rotating the authorities, and holders' word that they have kept up. */
#pragma once

#include "portal/dispatch/call.h"

route_handler authorities_list, authorities_request, authorities_rotate, authorities_retire;
route_handler authorities_confirm;

/* For the gate. Marks a peer whose authority has been retired, and takes its trust away unless the
 * route's handler knows its holder by the key alone. */
bool authorities_judge_peer(struct call *call, struct error *err);

/* For the gate, once it has the holder: sets call->notice. Only an overlap costs it a read. */
bool authorities_give_notice(struct call *call, struct error *err);
