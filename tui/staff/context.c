/* Saving, choosing and listing contexts. */
#include "base/crypto/pkcs11.h"
#include "base/file.h"
#include "base/net/url.h"
#include "base/text.h"
#include "tui/settings.h"
#include "tui/staff/staff.h"

#include <stdlib.h>

static const struct field fields[] = {
    {"current", "In use", .kind = FIELD_TEXT}, {"name", "Name", .kind = FIELD_TEXT},
    {"portal", "Portal", .kind = FIELD_TEXT},  {"cert", "Certificate", .kind = FIELD_TEXT},
    {"key", "Key", .kind = FIELD_TEXT},        {"ca", "Authority", .kind = FIELD_TEXT},
};

static const struct resource contexts_resource = {"contexts", "context", "name", .fields = fields,
                                                  .field_count = COUNT(fields)};

static json_t *row_of(const struct context *context, const char *in_use)
{
    char *const *values = context->values;
    return json_pack("{sbsssosososo}", "current", text_equal(context->name, in_use), "name",
                     context->name, "portal", json_from_text(values[SETTING_PORTAL]), "cert",
                     json_from_text(values[SETTING_CERT]), "key",
                     json_from_text(values[SETTING_KEY]), "ca", json_from_text(values[SETTING_CA]));
}

/* The absolute path. Symbolic links are not resolved, since their targets may be replaced. */
static char *place_of(const char *name, struct error *err)
{
    if (pkcs11_is_uri(name))
        return pkcs11_check_uri(name, err) ? xstrdup(name) : NULL;
    if (!file_is_ordinary(name)) {
        error_set(err, ERROR_USAGE, "%s is not a file", name);
        error_set_next(err, "A context keeps where its files are, so they must exist and stay.");
        return NULL;
    }
    AUTO_FREE char *here = *name == '/' ? NULL : realpath(".", NULL);
    return here ? path_join(here, name) : xstrdup(name);
}

static bool save(const struct arguments *arguments, struct context *saved, struct error *err)
{
    AUTO_SETUP struct setup setup = {0};
    if (!context_find(&setup.context, arguments->words.items[0], err))
        return false;
    setup_overlay(&setup, arguments);
    if ((!setup.values[SETTING_PORTAL] && !arguments_require(arguments, &option_portal, err)) ||
        (!setup.values[SETTING_CA] && !arguments_require(arguments, &option_ca, err)))
        return false;
    AUTO_IDENTITY struct identity identity = {0};
    if (!setup_load_trust(&setup, &identity, err))
        return false;

    /* Changing one setting of a context must not copy the others from the environment. */
    for (enum setting setting = 0; setup.context.exists && setting < SETTING_COUNT; setting++) {
        if (setup.origins[setting] && *setup.origins[setting] != '-') {
            error_set(err, ERROR_CONFLICT, "context %s exists, and %s would change it",
                      setup.context.name, setup.origins[setting]);
            return advise(err, "Unset that variable, or choose another name.");
        }
    }
    *saved = (struct context){xstrdup(setup.context.name), xstrdup(setup.context.folder),
                              setup.context.exists,
                              .values = {[SETTING_PORTAL] = xstrdup(identity.portal)}};
    for (enum setting setting = SETTING_CA; setting < SETTING_COUNT; setting++)
        if (setup.values[setting] &&
            !(saved->values[setting] = place_of(setup.values[setting], err)))
            return false;
    return context_save(saved, err);
}

static void report(struct invocation *invocation, const struct context *context, const char *in_use,
                   const char *summary)
{
    AUTO_JSON json_t *row = row_of(context, in_use);
    AUTO_FREE char *warning = settings_outranking();
    invocation_succeed(invocation, &(struct outcome){&contexts_resource, row, .summary = summary,
                                                     .advice = warning});
}

static void run_context_add(struct invocation *invocation)
{
    AUTO_ERROR struct error err = {0};
    AUTO_CONTEXT struct context context = {0};
    AUTO_FREE char *in_use = NULL;
    if (!context_in_use(&in_use, &err) || !save(&invocation->arguments, &context, &err) ||
        (!in_use && !context_use(context.name, &err))) {
        invocation_finish(invocation, &err);
        return;
    }
    const char *current = in_use ? in_use : context.name;
    const bool used = text_equal(current, context.name);
    AUTO_FREE char *summary =
        xasprintf("%s context %s%s. Next: sandbox-admin %s%s", context.exists ? "Changed" : "Added",
                  context.name, used ? ", which is in use" : "",
                  !used                          ? "context use "
                  : context.values[SETTING_CERT] ? "doctor"
                                                 : "login",
                  used ? "" : context.name);
    report(invocation, &context, current, summary);
}

static void run_context_use(struct invocation *invocation)
{
    AUTO_ERROR struct error err = {0};
    AUTO_CONTEXT struct context context = {0};
    if (!context_require(&context, invocation_operand(invocation), &err) ||
        !context_use(context.name, &err)) {
        invocation_finish(invocation, &err);
        return;
    }
    AUTO_FREE char *summary =
        xasprintf("Now using %s, at %s.", context.name, context.values[SETTING_PORTAL]);
    report(invocation, &context, context.name, summary);
}

static bool list(json_t *rows, struct error *err)
{
    AUTO_FREE char *in_use = NULL;
    AUTO_STRLIST struct strlist names = {0};
    context_names(&names);
    if (!context_in_use(&in_use, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_CONTEXT struct context context = {0};
        if (!context_find(&context, names.items[i], err))
            return false;
        json_array_append_new(rows, row_of(&context, in_use));
    }
    return true;
}

static void run_context_list(struct invocation *invocation)
{
    AUTO_ERROR struct error err = {0};
    AUTO_JSON json_t *rows = json_array();
    if (!list(rows, &err)) {
        invocation_finish(invocation, &err);
        return;
    }
    AUTO_SHEET struct sheet sheet = {0};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        sheet_fact(&sheet, json_text(row, "name"), TONE_PLAIN, "%s%s", json_text(row, "portal"),
                   json_flag(row, "current") ? "  (in use)" : "");
    }
    AUTO_FREE char *advice = sheet.count
                                 ? settings_outranking()
                                 : xstrdup("There are none. 'login' and 'context add' make them.");
    invocation_succeed(invocation,
                       &(struct outcome){&contexts_resource, rows, &sheet, .advice = advice});
}

const struct command *const context_commands[] = {
    COMMAND("context add", "NAME", "save --portal, --ca, --cert and --key by name", run_context_add,
            TAKES_ONE, .traits = COMMAND_LOCAL),
    COMMAND("context use", "NAME", "use that context from now on", run_context_use, TAKES_ONE,
            .traits = COMMAND_LOCAL),
    COMMAND("context list", "", "list the contexts", run_context_list, .traits = COMMAND_LOCAL),
    NULL,
};
