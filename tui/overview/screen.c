/* The opening screen, and the search that starts from it. */
#include "base/clock.h"
#include "base/text.h"
#include "tui/devices/devices.h"
#include "tui/overview/overview.h"
#include "tui/sessions/sessions.h"
#include "tui/spend/spend.h"
#include "tui/users/users.h"
#include "tui/vms/vms.h"

static char *counts_path(UNUSED const json_t *row)
{
    return xstrdup("/v1/overview");
}

static const struct section sections[] = {
    {"", .describe = describe_overview, .path = counts_path, .slow_path = "/v1/overview?trends=on"},
    {"Spend this month", .permit = PERMIT_READ_SPEND, describe_spend_concerns,
     .path = spend_alerts_path, .watches = &spend_resources[BY_USER], .refresh = 30 * SECOND,
     .slow_path = "/v1/spend?by=team&limit=0"},
    {0},
};

const struct screen overview_screen = {
    .key = '1',
    .title = "Overview",
    .resource = &concerns_resource,
    .refresh = 5 * SECOND,
    .sections = sections,
    .lead = "Type / to find a person, laptop, serial, VM, address or enrollment.",
};

static struct cell cell_kind(const struct cell_source *source)
{
    return (struct cell){xstrdup(kind_in_words(json_text(source->row, source->field))), TONE_QUIET};
}

static struct cell cell_state(const struct cell_source *source)
{
    static const struct {
        const struct resource *resource;
        enum tone (*of)(const json_t *row);
    } tones[] = {{&users_resource, tone_of_user},
                 {&vms_resource, tone_of_vm},
                 {&enrollments_resource, tone_of_enrollment},
                 {&sessions_resource, tone_of_session}};
    const char *status = json_text(source->row, source->field);
    for (size_t i = 0; i < COUNT(tones); i++)
        if (text_equal(json_text(source->row, "kind"), tones[i].resource->singular))
            return (struct cell){xstrdup(status), tones[i].of(json_object_get(source->row, "row"))};
    return (struct cell){xstrdup(status), tone_of_status(status)};
}

static const struct column columns[] = {
    {"KIND", "kind", .min_width = 6, .max_width = 10, .grow = 1, .format = cell_kind},
    {"NAME", "name", .min_width = 16, .max_width = 28, .grow = 1},
    {"PERSON", "user", .min_width = 22, .max_width = 36, .grow = 1, .tone = TONE_ACCENT},
    {"STATUS", "status", .min_width = 9, .format = cell_state},
    {"DETAIL", "detail", .min_width = 15, .grow = 4, .rank = 1},
    {0},
};

const struct screen search_screen = {
    .title = "Search",
    .resource = &matches_resource,
    .columns = columns,
    .examples = "a serial  an address  a reference  status:held",
    .when_empty = "Type part of a name, email, serial, address or enrollment reference.",
};
