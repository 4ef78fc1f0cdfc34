#include "portal/spend/locations.h"

#include "base/fold.h"

#include <string.h>
#include <strings.h>

/* London (europe-west2) and Zurich (europe-west6) are not in the Union. */
#define EU_REGIONS                                                                                 \
    "europe-central2 europe-north1 europe-north2 europe-southwest1 europe-west1 europe-west3 "     \
    "europe-west4 europe-west8 europe-west9 europe-west10 europe-west12"

void locations_allowed(const char *setting, struct strlist *locations)
{
    AUTO_FREE char *folded = fold(setting);
    strlist_split(locations, folded, ", ");
    if (strlist_has(locations, "eu"))
        strlist_split(locations, EU_REGIONS, " ");
}

static bool lists(const char *list, const char *location)
{
    const size_t length = strlen(location);
    for (; *(list += strspn(list, ", ")); list += strcspn(list, ", "))
        if (strcspn(list, ", ") == length && strncasecmp(list, location, length) == 0)
            return true;
    return false;
}

bool location_is_allowed(const char *setting, const char *location)
{
    return lists(setting, location) || (lists(setting, "eu") && lists(EU_REGIONS, location));
}

bool locations_check(const char *setting, struct error *err)
{
    AUTO_FREE char *folded = fold(setting);
    if (!folded[strspn(folded, "abcdefghijklmnopqrstuvwxyz0123456789-, ")])
        return true;
    error_set(err, ERROR_USAGE, "\"%s\" is not a list of locations", setting);
    return advise(err, "Write it like: eu, europe-west6");
}
