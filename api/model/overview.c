/* The Overview, and the search across all resources. */
#include "api/model/descriptor.h"

static const struct field concern_fields[] = {
    {"name", "Name", FIELD_TEXT, .traits = 0},
    {"title", "Title", FIELD_TEXT, .traits = 0},
    {"urgency", "Urgency", FIELD_CHOICE, .choices = CHOICES("alarm", "warning", "total")},
    {"count", "Count", FIELD_NUMBER, .traits = 0},
    {"resource", "Resource", FIELD_TEXT, .traits = 0},
    {"filter", "Filter", FIELD_TEXT, .traits = 0},
    {"examples", "Examples", FIELD_JSON, .traits = 0},
    {"trend", "Trend", FIELD_JSON, .traits = 0},
    {"not_known", "Not known", FIELD_TEXT, .traits = 0},
};

const struct resource concerns_resource = {
    .name = "overview",
    .singular = "concern",
    .key = "name",
    .fields = concern_fields,
    .field_count = COUNT(concern_fields),
};

static const struct field match_fields[] = {
    {"kind", "Kind", FIELD_TEXT, .traits = BRIEF},
    {"name", "Name", FIELD_TEXT, .traits = BRIEF},
    {"user", "Person", FIELD_TEXT, .traits = BRIEF},
    {"status", "Status", FIELD_TEXT, .traits = BRIEF},
    {"detail", "Detail", FIELD_TEXT, .traits = BRIEF},
    {"id", "Id", FIELD_TEXT, .traits = BRIEF},
};

const struct resource matches_resource = {
    .name = "search",
    .singular = "match",
    .key = "id",
    .fields = match_fields,
    .field_count = COUNT(match_fields),
    .spans = (const struct resource *const[]){&devices_resource, &users_resource, &vms_resource,
                                              &admins_resource, &enrollments_resource,
                                              &sessions_resource, NULL},
};
