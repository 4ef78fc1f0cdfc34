#include "agent/kinds/kind.h"

#include "agent/settings.h"
#include "base/text.h"

extern const struct kind container_kind, host_kind;

static const struct kind *const kinds[] = {&container_kind, &host_kind};

static const struct kind *find(const char *name)
{
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (text_equal(kinds[i]->name, name))
            return kinds[i];
    return NULL;
}

bool kind_check_name(const char *name, struct error *err)
{
    if (find(name))
        return true;
    error_set(err, ERROR_USAGE, "\"%s\" is not a kind of sandbox", name);
    return advise(err, "The kinds are container and vm.");
}

const struct kind *kind_of(const struct agent_settings *settings)
{
    const struct kind *kind = find(settings->kind);
    if (!kind)
        fatal("\"%s\" is not a kind of sandbox", settings->kind);
    return kind;
}
