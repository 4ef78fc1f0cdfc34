#include "portal/diagnosis/diagnosis.h"

#include "api/model/enrollment.h"
#include "api/model/holder.h"
#include "base/clock.h"
#include "base/text.h"
#include "portal/diagnosis/causes.h"

#include <stdlib.h>

struct finding {
    enum cause cause; /* CAUSE_NONE if the link holds */
    bool doubtful;    /* it holds, but the text is worth reading */
    char *text;       /* the caller frees it */
};

static struct finding link_holds(const char *format, ...) PRINTF(1, 2);
static struct finding link_doubtful(const char *format, ...) PRINTF(1, 2);
static struct finding link_broken(enum cause cause, const char *format, ...) PRINTF(2, 3);

/* "2 hours ago" */
#define AGO(facts, time) (clock_relative(time, (facts)->now).text)

/* Checks one link. It may assume that the links before it hold. */
typedef struct finding link_check(const struct facts *facts);

#define RETURN_FINDING(its_cause, is_doubtful)                                                     \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    char *text = xvasprintf(format, arguments);                                                    \
    va_end(arguments);                                                                             \
    return (struct finding)                                                                        \
    {                                                                                              \
        its_cause, is_doubtful, text                                                               \
    }

static struct finding link_holds(const char *format, ...)
{
    RETURN_FINDING(CAUSE_NONE, false);
}

static struct finding link_doubtful(const char *format, ...)
{
    RETURN_FINDING(CAUSE_NONE, true);
}

static struct finding link_broken(enum cause cause, const char *format, ...)
{
    RETURN_FINDING(cause, false);
}

/* The links from a person's record to their laptop's first certificate. */

static struct finding check_person(const struct facts *facts)
{
    const enum user_status status = user_status_named(json_text(facts->user, "status"));
    if (!facts->user)
        return link_broken(CAUSE_UNKNOWN_PERSON, "the portal has no user %s", facts->email);
    if (status == USER_ACTIVE)
        return link_holds("known, and not suspended");
    return link_broken(status == USER_SUSPENDED ? CAUSE_SUSPENDED : CAUSE_OFFBOARDED, "%s %s by %s",
                       user_status_names[status], AGO(facts, json_time(facts->user, "blocked_at")),
                       json_text(facts->user, "blocked_by"));
}

static enum enrollment_status status_of(const json_t *attempt)
{
    return enrollment_status_named(json_text(attempt, "status"));
}

static enum enrollment_step step_of(const json_t *attempt)
{
    return enrollment_step_named(json_text(attempt, "step"));
}

/* An invite that was refused ends its attempt at once; one that was accepted only runs out. */
static bool person_was_proved(const json_t *attempt)
{
    if (text_equal(json_text(attempt, "method"), enrollment_method_names[BY_SIGN_IN]))
        return step_of(attempt) >= STEP_SIGNED_IN;
    return status_of(attempt) != ENROLLMENT_FAILED ||
           text_equal(json_text(attempt, "reason"), "the secret was wrong");
}

static struct finding attempt_ended(enum cause cause, const struct facts *facts)
{
    const json_t *attempt = facts->attempt;
    return link_broken(cause, "attempt %s on %s ended: %s (begun %s)",
                       json_text(attempt, "reference"), json_text(attempt, "name"),
                       json_text(attempt, "reason"), AGO(facts, json_time(attempt, "started")));
}

static struct finding check_sign_in(const struct facts *facts)
{
    const json_t *attempt = facts->attempt;
    if (attempt && person_was_proved(attempt))
        return link_holds("%s, on %s", AGO(facts, json_time(attempt, "started")),
                          json_text(attempt, "name"));
    if (attempt && status_of(attempt) == ENROLLMENT_OPEN)
        return link_broken(CAUSE_SIGN_IN_UNFINISHED, "attempt %s on %s is still %s",
                           json_text(attempt, "reference"), json_text(attempt, "name"),
                           enrollment_step_words(step_of(attempt)));
    if (attempt)
        return attempt_ended(CAUSE_SIGN_IN_FAILED, facts);
    if (facts->passed_attempt)
        return link_doubtful(
            "yes; but attempt %s on %s did not finish (%s), if that is the laptop that they mean",
            json_text(facts->passed_attempt, "reference"), json_text(facts->passed_attempt, "name"),
            json_text(facts->passed_attempt,
                      *json_text(facts->passed_attempt, "reason") ? "reason" : "status"));
    if (facts->device)
        return link_holds("%s, on %s",
                          AGO(facts, GREATER(json_time(facts->device, "signed_in"),
                                             json_time(facts->device, "enrolled"))),
                          json_text(facts->device, "name"));
    if (facts->invite == INVITE_OPEN)
        return link_broken(CAUSE_INVITE_UNUSED, "they have an invite, and have not used it");
    /* Until someone has signed in, the portal cannot tell whose an attempt is. */
    return link_broken(CAUSE_NEVER_ENROLLED, "%s; if their laptop shows a reference, search for it",
                       facts->invite == INVITE_EXPIRED ? "their invite ran out unused"
                                                       : "they have never signed in");
}

static struct finding check_secret(const struct facts *facts)
{
    const json_t *attempt = facts->attempt;
    if (!attempt)
        return link_holds("the laptop proved that it asked");
    const enum enrollment_status status = status_of(attempt);
    if (status == ENROLLMENT_PENDING)
        return link_broken(CAUSE_AWAITING_APPROVAL, "attempt %s waits for approval, because %s",
                           json_text(attempt, "reference"), json_text(attempt, "reason"));
    if (status == ENROLLMENT_OPEN)
        return link_broken(CAUSE_SECRET_UNCHECKED,
                           "the laptop has not come back to finish attempt %s",
                           json_text(attempt, "reference"));
    return attempt_ended(
        step_of(attempt) == STEP_APPROVAL ? CAUSE_NOT_APPROVED : CAUSE_SECRET_UNCHECKED, facts);
}

/* A link that only people who were provisioned in Google Cloud have. For others, the finding has no
 * text. Someone whose VM works is not stopped by a later run that failed. */
static struct finding check_provisioning(const struct facts *facts)
{
    const struct provision *run = &facts->provision;
    if (run->state == PROVISION_NONE)
        return (struct finding){0};
    if (run->state == PROVISION_DONE)
        return link_holds("in %s, %s", run->project, AGO(facts, run->due));
    if (run->state == PROVISION_RUNNING)
        return link_doubtful("it is under way, at the step %s%s%s", run->step,
                             *run->error ? ", which it will try again: " : "", run->error);
    AUTO_FREE char *text = xasprintf("it failed %s at the step %s: %s.%s%s", AGO(facts, run->due),
                                     run->step, run->error, *run->fix ? " " : "", run->fix);
    return text_equal(json_text(facts->vm, "status"), "active")
               ? link_doubtful("%s", text)
               : link_broken(CAUSE_PROVISIONING_FAILED, "%s", text);
}

/* The links of a laptop that has enrolled: its certificate, its clock and its renewals. */

/* The certificates that a laptop checks are dated a day early, so less than that breaks nothing. */
#define BREAKING_SKEW DAY

/* A laptop renews at half its certificate's life, and before any other call from then on. */
static int64_t renewal_due(const struct facts *facts)
{
    const struct try *renewal = &facts->tries[TRY_RENEWAL];
    const int64_t ends = json_time(facts->device, "cert_expires");
    const int64_t issued =
        GREATER(*renewal->fault ? 0 : renewal->time, json_time(facts->device, "signed_in"));
    return ends - LESSER(ends - issued, facts->portal->settings.device_certificate_life) / 2;
}

static int64_t last_heard(const struct facts *facts)
{
    return GREATER(json_time(facts->device, "last_seen"), facts->tries[TRY_SSH].time);
}

static bool sign_in_is_due(const struct facts *facts)
{
    return facts->portal->provider &&
           facts->tries[TRY_RENEWAL].time - json_time(facts->device, "signed_in") >
               facts->portal->settings.sign_in_every;
}

/* True if it has since called with the very certificate that it renewed from. */
static bool renewal_was_not_kept(const struct facts *facts)
{
    const struct try *renewal = &facts->tries[TRY_RENEWAL];
    for (enum try_stage stage = TRY_CERTIFICATE; stage < TRY_COUNT; stage++)
        if (facts->tries[stage].time > renewal->time &&
            facts->tries[stage].presented == renewal->presented &&
            renewal->presented < json_time(facts->device, "cert_expires"))
            return true;
    return false;
}

/* Distinguishes a laptop that is awake and fails to renew from one that is only away. NULL if it is
 * away. */
static char *renewal_fault(const struct facts *facts)
{
    const struct try *renewal = &facts->tries[TRY_RENEWAL];
    if (*renewal->fault)
        return xasprintf("its renewal was refused %s: %s", AGO(facts, renewal->time),
                         renewal->fault);
    if (renewal_was_not_kept(facts))
        return xasprintf("it was given a new certificate %s, and still uses the old one",
                         AGO(facts, renewal->time));
    if (last_heard(facts) > renewal_due(facts) + SECOND)
        return xasprintf("it called %s, when a renewal was due, and asked for none",
                         AGO(facts, last_heard(facts)));
    return NULL;
}

static struct finding check_expiry(const struct facts *facts)
{
    const char *name = json_text(facts->device, "name");
    const struct try *refused = &facts->tries[TRY_CERTIFICATE];
    const bool holds_an_older =
        refused->time > GREATER(last_heard(facts), facts->tries[TRY_RENEWAL].time);
    const int64_t ends =
        holds_an_older ? refused->presented : json_time(facts->device, "cert_expires");
    if (ends > facts->now)
        return link_holds("%s has one that ends %s", name, AGO(facts, ends));
    AUTO_FREE char *fault = renewal_fault(facts);
    if (fault)
        return link_broken(CAUSE_LAPSED, "that of %s ended %s; %s", name, AGO(facts, ends), fault);
    return link_broken(CAUSE_ASLEEP,
                       "that of %s ended %s; it was asleep or offline, and no renewal failed", name,
                       AGO(facts, ends));
}

static struct finding check_certificate(const struct facts *facts)
{
    const json_t *device = facts->device;
    const enum holder_status status = holder_status_named(json_text(device, "status"));
    const char *reason = json_text(device, "reason");
    if (status != STATUS_HELD && status != STATUS_REVOKED)
        return check_expiry(facts);
    return link_broken(status == STATUS_HELD ? CAUSE_HELD : CAUSE_REVOKED, "%s was %s %s by %s%s%s",
                       json_text(device, "name"), holder_status_name(status),
                       AGO(facts, json_time(device, "blocked_at")), json_text(device, "blocked_by"),
                       *reason ? ": " : "", reason);
}

static struct finding check_clock(const struct facts *facts)
{
    const int64_t skew = json_number(facts->device, "clock_skew") * SECOND;
    const char *direction = skew > 0 ? "ahead" : "behind";
    if (llabs(skew) < HARMLESS_SKEW)
        return link_holds("right, when it last told us");
    if (llabs(skew) < BREAKING_SKEW)
        return link_doubtful("%s %s, which is too little to be the cause",
                             clock_span_words(llabs(skew)).text, direction);
    return link_broken(CAUSE_CLOCK, "the laptop's clock is %s %s",
                       clock_span_words(llabs(skew)).text, direction);
}

static struct finding check_renewal(const struct facts *facts)
{
    AUTO_FREE char *fault = renewal_fault(facts);
    if (fault)
        return link_broken(*facts->tries[TRY_RENEWAL].fault && sign_in_is_due(facts)
                               ? CAUSE_SIGN_IN_DUE
                               : CAUSE_RENEWAL_FAILING,
                           "%s", fault);
    if (facts->now > renewal_due(facts))
        return link_doubtful(
            "due, but the laptop is asleep or offline (last heard %s); it renews when it is back",
            AGO(facts, last_heard(facts)));
    return link_holds("the next is due %s", AGO(facts, renewal_due(facts)));
}

/* The links between a working laptop and its sandbox. */

/* From an SSH certificate to its agent's report of the login. */
#define LOGIN_TIME (5 * SECOND)

/* After this long an agent is out of contact, as in the list of VMs. */
#define AGENT_SILENCE (25 * SECOND)

static bool vm_is(const struct facts *facts, const char *field, const char *value)
{
    return text_equal(json_text(facts->vm, field), value);
}

static struct finding check_vm(const struct facts *facts)
{
    const char *name = json_text(facts->vm, "name");
    if (!facts->vm)
        return link_broken(CAUSE_NO_VM, "they have no VM");
    if (vm_is(facts, "status", "pending"))
        return link_broken(CAUSE_VM_NOT_JOINED, "%s was added %s, and its agent has not joined",
                           name, AGO(facts, json_time(facts->vm, "added")));
    if (vm_is(facts, "stop", "staff"))
        return link_broken(CAUSE_VM_STOPPED, "%s was stopped by %s, and %s can start it", name,
                           json_text(facts->vm, "stopped_by"),
                           vm_is(facts, "who_can_start", "security") ? "only security or an admin"
                                                                     : "helpdesk");
    if (vm_is(facts, "disk_state", "host_full"))
        return link_broken(CAUSE_VM_DISK_FULL, "the disk of %s's host is full", name);
    if (vm_is(facts, "disk_state", "over_limit"))
        return link_broken(CAUSE_VM_OVER_DISK_LIMIT, "%s is over its disk limit", name);
    if (vm_is(facts, "wanted", "stopped"))
        return link_holds("%s is stopped, and ssh starts it", name);
    if (vm_is(facts, "actual", "failed"))
        return link_broken(CAUSE_VM_FAILED, "%s failed to start: %s", name,
                           json_text(facts->vm, "detail"));
    return link_holds("%s is %s", name,
                      vm_is(facts, "actual", "running") ? "running" : "meant to be running");
}

static struct finding check_agent(const struct facts *facts)
{
    const int64_t heard = json_time(facts->vm, "last_seen");
    /* A sandbox that has stopped stays "stopped" however long its agent is silent. */
    const bool silent_while_stopped =
        vm_is(facts, "actual", "stopped") && facts->now - heard > AGENT_SILENCE;
    if (silent_while_stopped && *json_text(facts->vm, "machine"))
        return link_doubtful("not known while its machine is switched off");
    if (!silent_while_stopped && !vm_is(facts, "actual", "unknown"))
        return link_holds("in contact");
    return link_broken(CAUSE_AGENT_SILENT, "the agent of %s %s%s", json_text(facts->vm, "name"),
                       heard ? "was last heard " : "has joined, but never run",
                       heard ? AGO(facts, heard) : "");
}

static struct finding check_ssh(const struct facts *facts)
{
    const struct try *try = &facts->tries[TRY_SSH];
    if (!try->time)
        return link_doubtful("this laptop has not tried yet");
    if (*try->fault)
        return link_broken(CAUSE_SSH_REFUSED, "it was turned down %s: %s", AGO(facts, try->time),
                           try->fault);
    if (facts->session && json_time(facts->session, "ended"))
        return link_holds("it got in %s, and that session ended %s (%s)", AGO(facts, try->time),
                          AGO(facts, json_time(facts->session, "ended")),
                          json_text(facts->session, "end_reason"));
    if (facts->session)
        return link_holds("it got in %s, and is connected now", AGO(facts, try->time));
    if (facts->now - try->time < LOGIN_TIME)
        return link_doubtful("it is connecting right now");
    return link_broken(
        CAUSE_VM_NOT_REACHED, "it was given an SSH certificate %s, and never logged in to %s at %s",
        AGO(facts, try->time), json_text(facts->vm, "name"), json_text(facts->vm, "address"));
}

static struct finding check_budget(const struct facts *facts)
{
    return link_broken(CAUSE_BUDGET_SPENT, "model calls are blocked: %s is spent", facts->budget);
}

static struct finding check_portal(const struct facts *facts)
{
    const char *detail = json_text(facts->condition, "detail");
    return *json_text(facts->condition, "cause") ? link_broken(CAUSE_PORTAL, "%s", detail)
                                                 : link_doubtful("not known: %s", detail);
}

static const struct {
    const char *name; /* part of the API */
    const char *title;
    link_check *check;
} chain[] = {
    {"portal", "Portal", check_portal},
    {"person", "Person", check_person},
    {"provisioning", "Provisioned", check_provisioning},
    {"sign_in", "Signed in", check_sign_in},
    {"secret", "Secret", check_secret},
    {"certificate", "Certificate", check_certificate},
    {"clock", "Clock", check_clock},
    {"renewal", "Renewal", check_renewal},
    {"vm", "VM", check_vm},
    {"agent", "Agent", check_agent},
    {"ssh", "SSH", check_ssh},
    {"budget", "Budget", check_budget},
};

/* Adds every link to the diagnosis, and returns what broke the first that is broken. */
static enum cause walk(const struct facts *facts, json_t *diagnosis)
{
    enum cause cause = CAUSE_NONE;

    /* The first and last links are not steps of connecting, and are named only when they are
     * broken. */
    for (size_t i = !facts->condition; i < COUNT(chain) - !facts->budget; i++) {
        const struct finding finding = cause ? (struct finding){0} : chain[i].check(facts);
        if (chain[i].check == check_provisioning && !finding.text)
            continue;
        const char *status = cause              ? "not_checked"
                             : finding.cause    ? "broken"
                             : finding.doubtful ? "note"
                                                : "ok";
        json_array_append_new(json_object_get(diagnosis, "links"),
                              json_pack("{ssssssso}", "link", chain[i].name, "title",
                                        chain[i].title, "status", status, "finding",
                                        json_from_text(finding.text ? finding.text : "")));
        if (finding.cause) {
            cause = finding.cause;
            json_set_text(diagnosis, "link", chain[i].name);
            json_set_text(diagnosis, "problem", finding.text);
        }
        free(finding.text);
    }
    return cause;
}

static json_t *other_laptops(const struct facts *facts)
{
    json_t *others = json_array();
    for (size_t i = 0; i < json_array_size(facts->devices); i++) {
        json_t *device = json_array_get(facts->devices, i);
        if ((device != facts->device || facts->attempt) &&
            !text_equal(json_text(device, "status"), "revoked"))
            json_array_append(others, device);
    }
    return others;
}

json_t *diagnose(struct store *store, const struct portal *portal, const char *email,
                 const char *laptop, struct error *err)
{
    AUTO_FACTS struct facts facts = {portal, email, .now = store_now(store)};
    if (!facts_gather(&facts, store, laptop, err))
        return NULL;
    json_t *diagnosis = json_pack("{sssssssssssssssssssos[]}", "email", email, "status", "",
                                  "cause", "", "link", "", "problem", "", "say", "", "fix", "",
                                  "device", facts.attempt ? "" : json_text(facts.device, "id"),
                                  "enrollment", json_text(facts.attempt, "reference"),
                                  "other_devices", other_laptops(&facts), "links");
    const enum cause cause = walk(&facts, diagnosis);
    AUTO_FREE char *say = cause_say(cause, &facts);
    AUTO_FREE char *fix = cause_fix(cause, &facts);
    json_set_text(diagnosis, "status", cause ? "broken" : "ok");
    json_set_text(diagnosis, "cause",
                  cause == CAUSE_PORTAL ? json_text(facts.condition, "cause") : cause_name(cause));
    json_set_text(diagnosis, "say", say);
    json_set_text(diagnosis, "fix", fix);
    return diagnosis;
}
