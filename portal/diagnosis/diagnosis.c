#include "portal/diagnosis/diagnosis.h"

#include "base/text.h"
#include "portal/diagnosis/links.h"

#include <stdlib.h>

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

#define RETURN_FINDING(its_cause, is_doubtful)                                                     \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    char *text = xvasprintf(format, arguments);                                                    \
    va_end(arguments);                                                                             \
    return (struct finding)                                                                        \
    {                                                                                              \
        its_cause, is_doubtful, text                                                               \
    }

struct finding link_holds(const char *format, ...)
{
    RETURN_FINDING(CAUSE_NONE, false);
}

struct finding link_doubtful(const char *format, ...)
{
    RETURN_FINDING(CAUSE_NONE, true);
}

struct finding link_broken(enum cause cause, const char *format, ...)
{
    RETURN_FINDING(cause, false);
}

/* Adds every link to the diagnosis, and returns what broke the first that is broken. */
static enum cause walk(const struct facts *facts, json_t *diagnosis)
{
    enum cause cause = CAUSE_NONE;

    /* The first and last are no steps of connecting, and are named only when in the way. */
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
