/* portal.conf, with the check of each of its keys. */
#include "tests/fuzz/fuzz.h"

#include "portal/settings.h"

#include <string.h>

static void require_in_range(const struct config_key *key, const char *settings)
{
    const int64_t *number = (const void *)(settings + key->offset);
    if (key->kind == CONFIG_NUMBER || key->kind == CONFIG_SPAN)
        REQUIRE(*number >= key->least && *number <= key->most);
}

void fuzz(struct piece input)
{
    AUTO_ERROR struct error err = {0};
    struct settings settings = {0};
    const char *path = fuzz_file(input);
    if (settings_load(&settings, path, &err)) {
        for (const struct config_key *key = settings_keys; key->name; key++)
            require_in_range(key, (const char *)&settings);

    } else {
        REQUIRE(strstr(err.cause, path));
    }
    settings_free(&settings);
}
