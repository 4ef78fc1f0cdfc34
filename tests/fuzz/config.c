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
    if (config_load(settings_keys, path, &settings, &err)) {
        for (const struct config_key *key = settings_keys; key->name; key++)
            require_in_range(key, (const char *)&settings);
        fuzz_outcome(settings_check_together(&settings, &err), &err);
    } else {
        REQUIRE(strstr(err.cause, path));
    }
    config_free(settings_keys, &settings);
}
