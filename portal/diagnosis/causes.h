/* The causes that a diagnosis can give, and the fix for each. */
#pragma once

#include "portal/diagnosis/facts.h"

enum cause {
    CAUSE_NONE,
    CAUSE_PORTAL, /* its name and its fix are those of the portal's condition */
    CAUSE_UNKNOWN_PERSON,
    CAUSE_SUSPENDED,
    CAUSE_OFFBOARDED,
    CAUSE_PROVISIONING_FAILED,
    CAUSE_NEVER_ENROLLED,
    CAUSE_INVITE_UNUSED,
    CAUSE_SIGN_IN_UNFINISHED,
    CAUSE_SIGN_IN_FAILED,
    CAUSE_SECRET_UNCHECKED,
    CAUSE_AWAITING_APPROVAL,
    CAUSE_NOT_APPROVED,
    CAUSE_HELD,
    CAUSE_REVOKED,
    CAUSE_ASLEEP,
    CAUSE_LAPSED,
    CAUSE_CLOCK,
    CAUSE_SIGN_IN_DUE,
    CAUSE_RENEWAL_FAILING,
    CAUSE_NO_VM,
    CAUSE_VM_NOT_JOINED,
    CAUSE_VM_STOPPED,
    CAUSE_VM_FAILED,
    CAUSE_VM_OVER_DISK_LIMIT,
    CAUSE_VM_DISK_FULL,
    CAUSE_AGENT_SILENT,
    CAUSE_SSH_REFUSED,
    CAUSE_VM_NOT_REACHED,
    CAUSE_BUDGET_SPENT,
    CAUSE_COUNT,
};

/* Part of the API. CAUSE_PORTAL has none of its own. */
const char *cause_name(enum cause cause);

/* The caller frees both: words to read out to the person, and what staff must do, or "". */
char *cause_say(enum cause cause, const struct facts *facts);
char *cause_fix(enum cause cause, const struct facts *facts);
