#include "api/model/holder.h"

#include "base/crypto/secret.h"
#include "base/text.h"

static const struct {
    const char *name;
    const char *id_prefix;
} kinds[] = {
    [HOLDER_NONE] = {"", ""},
    [HOLDER_ADMIN] = {"admin", "adm"},
    [HOLDER_DEVICE] = {"device", "dev"},
    [HOLDER_VM] = {"vm", "vm"},
};

static const char *const status_names[] = {"active", "pending", "expired", "held", "revoked"};

const char *holder_kind_name(enum holder_kind kind)
{
    return kinds[kind].name;
}

enum holder_kind holder_kind_named(const char *name)
{
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (text_equal(kinds[i].name, name))
            return (enum holder_kind)i;
    return HOLDER_NONE;
}

char *holder_new_id(enum holder_kind kind)
{
    AUTO_FREE char *random = secret_random(12);
    return xasprintf("%s_%s", kinds[kind].id_prefix, random);
}

const char *holder_status_name(enum holder_status status)
{
    return status_names[status];
}

enum holder_status holder_status_named(const char *name)
{
    enum holder_status status = STATUS_ACTIVE;
    while (status < STATUS_REVOKED && !text_equal(status_names[status], name))
        status++;
    return status;
}
