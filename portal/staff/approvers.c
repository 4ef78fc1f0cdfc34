#include "portal/staff/approvers.h"

#include "base/text.h"
#include "portal/devices/lineage.h"
#include "portal/staff/store.h"

static bool leave_to_colleague(const struct call *call, const char *deed, struct error *err)
{
    AUTO_FREE char *colleague = NULL;
    if (!store_find_colleague(call->store, call->holder.email, PERMIT_APPROVE, &colleague, err))
        return false;
    if (!colleague)
        return true;
    error_set(err, ERROR_ROLE, "you may not %s", deed);
    return advise(err, "Ask another admin or member of security, such as %s.", colleague);
}

bool approvers_check_approval(const struct call *call, const char *email, struct error *err)
{
    return !text_equal(email, call->holder.email) ||
           leave_to_colleague(call, "approve your own enrollment", err);
}

bool approvers_check_invite(const struct call *call, const char *email, struct error *err)
{
    if (!text_equal(email, call->holder.email))
        return true;
    const struct enrollment sign_in = {.user = email, .laptop.serial = ""};
    AUTO_FREE char *why = NULL;
    return store_why_approval(call->store, &sign_in, "", &why, err) &&
           (!why ||
            leave_to_colleague(call, "invite yourself after a revoke or hold of your laptop", err));
}
