/* An ephemeral home that was kept, and not wiped. Its id is also the name of its folder, and says
 * when and why: 20260301T031246Z_staff_stop. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum set_aside_cause {
    SET_ASIDE_NO, /* an ordinary end, so it is wiped */
    SET_ASIDE_STAFF_STOP,
    SET_ASIDE_CONCERN,
    SET_ASIDE_VM_REVOKED,
    SET_ASIDE_PORTAL_RESTORED,
    SET_ASIDE_HOST_RESTARTED,
    SET_ASIDE_UPGRADED, /* its run began under an agent that did not record runs */
};

/* The caller frees it. */
char *set_aside_id(int64_t time, enum set_aside_cause cause);

/* SET_ASIDE_NO if the text is no such id. Any other is safe in a path and a command line. */
enum set_aside_cause set_aside_cause_of(const char *id);

/* A clause that can follow "because". */
const char *set_aside_reason(enum set_aside_cause cause);
