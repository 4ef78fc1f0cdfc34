#include "portal/diagnosis/routes.h"

#include "api/model/email.h"
#include "portal/devices/lineage.h"
#include "portal/diagnosis/diagnosis.h"
#include "portal/enrollment/attempt.h"

bool call_note_try(struct call *call, enum try_stage stage, struct try try, struct error *err)
{
    if (!call->body) /* the call was refused before its body was parsed */
        call->body = json_loads(call->raw_body, 0, NULL);
    try.presented = call->peer.not_after;
    return store_note_try(call->store, call->holder.id, stage, &try, err) &&
           (!json_object_get(call->body, "clock") ||
            store_note_clock_skew(call->store, call->holder.id, call_clock_skew(call), err));
}

static bool note_failed_certificate(struct call *call, const struct error *failure,
                                    struct error *err)
{
    return call_note_try(call, TRY_CERTIFICATE, (struct try){.fault = failure->cause}, err);
}

bool note_failed_renewal(struct call *call, const struct error *failure, struct error *err)
{
    return call_note_try(call, TRY_RENEWAL, (struct try){.fault = failure->cause}, err);
}

bool note_failed_ssh(struct call *call, const struct error *failure, struct error *err)
{
    return call_note_try(call, TRY_SSH, (struct try){.fault = failure->cause}, err);
}

failure_handler *failure_handler_for(const struct call *call, const struct error *failure)
{
    if (call->holder.kind != HOLDER_DEVICE || call->holder.status != STATUS_ACTIVE)
        return NULL;
    return failure->code == ERROR_CERTIFICATE_EXPIRED ? note_failed_certificate
                                                      : call->route->on_failure;
}

static bool people_diagnose(struct call *call, struct error *err)
{
    AUTO_FREE char *email = email_normalise(call->path_key, err);
    if (!email)
        return advise(err, "Find their address with 'sandbox-admin search NAME'.");
    call->reply = diagnose(call->store, call->portal, email, call_parameter(call, "device"), err);
    return call->reply != NULL;
}

const struct route diagnosis_routes[] = {
    {GET, "/v1/users/{email}/diagnosis", READS, people_diagnose, .permit = PERMIT_READ_DEVICES,
     TAKES("device")},
    {0},
};
