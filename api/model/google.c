/* Google Cloud: its sources of data, and the names of machines and Vertex AI locations. */
#include "api/model/descriptor.h"
#include "api/model/machine.h"
#include "api/model/vertex.h"
#include "base/alloc.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

static const struct field source_fields[] = {
    {"name", "Name", FIELD_CHOICE,
     .choices = CHOICES("provisioning", "compute", "billing", "logs")},
    {"title", "Title", FIELD_TEXT, .traits = 0},
    {"last_success", "Last success", FIELD_TIME, .traits = 0},
    {"error", "Error", FIELD_TEXT, .traits = 0},
};

const struct resource sources_resource = {
    .name = "sources",
    .singular = "source",
    .key = "name",
    .permit = PERMIT_READ_VMS,
    .fields = source_fields,
    .field_count = COUNT(source_fields),
};

#define PART "%63[-abcdefghijklmnopqrstuvwxyz0123456789]"

bool machine_parse(const char *path, struct machine_name *name)
{
    int length = 0;
    return sscanf(path, "projects/" PART "/zones/" PART "/instances/" PART "%n", name->project,
                  name->zone, name->instance, &length) == 3 &&
           !path[length] && *name->project >= 'a' && *name->zone >= 'a' && *name->instance >= 'a';
}

char *machine_path(const char *project, const char *zone, const char *instance)
{
    return xasprintf("projects/%s/zones/%s/instances/%s", project, zone, instance);
}

char *machine_scope(const char *path)
{
    const char *last = strrchr(path, '/');
    return xstrndup(path, (size_t)(last - path) - strlen("/instances"));
}

#define LETTERS "abcdefghijklmnopqrstuvwxyz"

static bool is_multi_region(const char *text)
{
    return text_equal(text, "eu") || text_equal(text, "us");
}

bool vertex_is_location(const char *text)
{
    if (is_multi_region(text) || text_equal(text, "global"))
        return true;
    const char *dash = text + strspn(text, LETTERS);
    if (dash == text || *dash != '-')
        return false;
    const char *number = dash + 1 + strspn(dash + 1, LETTERS);
    return number > dash + 1 && *number && !number[strspn(number, "0123456789")];
}

char *vertex_host(const char *location, const char *domain)
{
    if (is_multi_region(location))
        return xasprintf("aiplatform.%s.rep.%s", location, domain);
    if (text_equal(location, "global"))
        return xasprintf("aiplatform.%s", domain);
    return xasprintf("%s-aiplatform.%s", location, domain);
}
