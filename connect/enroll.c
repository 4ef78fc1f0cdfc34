#include "connect/enroll.h"

#include "api/auth/sign_in.h"
#include "connect/skew.h"
#include "connect/state.h"

static json_t *collect(const struct enrolling *enrolling, const char *code, UNUSED void *context,
                       struct error *err)
{
    /* A renewal under way would otherwise write the old record's certificate over the new one. */
    AUTO_UNLOCK int lock = state_lock(enrolling->folder, STATE_LOCK_PATIENCE, err);
    if (lock < 0)
        return NULL;
    json_t *reply = enrolling_collect(enrolling, code, err);
    if (reply && !json_object_get(reply, "step") &&
        !state_save(enrolling->folder, enrolling->identity->portal, enrolling->key, reply, err))
        json_release(&reply);
    return reply;
}

json_t *enroll_by_invite(const char *folder, const struct identity *identity, const json_t *machine,
                         const char *invite, struct error *err)
{
    AUTO_ENROLLING struct enrolling enrolling = {folder, .identity = identity};
    AUTO_JSON json_t *start = json_deep_copy(machine);
    json_set_text(start, "invite", invite);
    AUTO_JSON json_t *attempt = enrolling_start(&enrolling, start, err);
    json_t *device = attempt ? collect(&enrolling, json_text(attempt, "code"), NULL, err) : NULL;
    if (!device)
        skew_explain(identity, err);
    return device;
}

static char *say_whose(const json_t *device)
{
    return xasprintf("%s now belongs to %s.", json_text(device, "name"), json_text(device, "user"));
}

json_t *enroll_by_sign_in(const char *folder, const struct identity *identity,
                          const json_t *machine, bool open_browser, struct error *err)
{
    AUTO_ENROLLING struct enrolling enrolling = {folder, .identity = identity};
    const struct sign_in_plan plan = {machine,
                                      open_browser,
                                      stdout,
                                      collect,
                                      .title = "This laptop is enrolled",
                                      .sentence = say_whose};
    json_t *device = sign_in_run(&enrolling, &plan, err);
    if (!device)
        skew_explain(identity, err);
    return device;
}
