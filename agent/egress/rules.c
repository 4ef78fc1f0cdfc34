#include "agent/egress/rules.h"

#include "agent/egress/address.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

static enum egress_level level_of(const json_t *rules)
{
    return egress_level_named(json_text(rules, "level"));
}

/* True if the level reaches `from`, and that list covers the target. */
static bool lists(const json_t *rules, const char *list, enum egress_level from,
                  const struct endpoint *target)
{
    size_t i = 0;
    const json_t *item = NULL;
    json_array_foreach (json_object_get(rules, list), i, item) {
        AUTO_ERROR struct error err = {0};
        struct endpoint listed;
        if (level_of(rules) >= from && json_is_string(item) &&
            egress_host_parse(json_string_value(item), &listed, &err) &&
            egress_host_covers(&listed, target))
            return true;
    }
    return false;
}

/* Vertex AI in any location, which a spent budget closes even where all else is open. */
static bool serves_models(const json_t *rules, const struct endpoint *target)
{
    return lists(rules, "model", EGRESS_NONE, target) ||
           (strstr(target->host, "aiplatform.") && lists(rules, "google", EGRESS_NONE, target));
}

char *rules_refuse_host(const json_t *rules, const struct endpoint *target)
{
    if (json_flag(rules, "model_blocked") && serves_models(rules, target))
        return xstrdup("the budget is spent");
    if (lists(rules, "model", EGRESS_MODEL, target) ||
        lists(rules, "mirrors", EGRESS_PACKAGES, target) ||
        lists(rules, "hosts", EGRESS_NAMED, target))
        return NULL;
    if (level_of(rules) == EGRESS_NAMED)
        return xstrdup("not among the named hosts");
    if (level_of(rules) != EGRESS_OPEN)
        return xasprintf("egress is %s", egress_level_names[level_of(rules)]);
    return target->port == EGRESS_USUAL_PORT ? NULL : xstrdup("the port is not named");
}

/* A name does not vouch for its address, or whoever owns an allowed name could point it inwards.
 * The exceptions are localhost, and the organisation's own mirrors on its private network. */
char *rules_refuse_address(const json_t *rules, const struct endpoint *target, const char *address)
{
    char *why = rules_refuse_host(rules, target);
    if (why)
        return why;
    const enum address_kind kind = address_kind(address);
    struct endpoint resolved = {.port = target->port};
    snprintf(resolved.host, sizeof resolved.host, "%s", address);
    const struct endpoint *named =
        kind == ADDRESS_LOOPBACK && text_equal(target->host, "localhost") ? target : &resolved;
    if (kind == ADDRESS_PUBLIC || lists(rules, "hosts", EGRESS_NAMED, &resolved) ||
        lists(rules, "hosts", EGRESS_NAMED, named) ||
        lists(rules, "mirrors", EGRESS_PACKAGES, kind == ADDRESS_PRIVATE ? target : named))
        return NULL;
    return xasprintf("the %s address %s is not named", address_kind_name(kind), address);
}
