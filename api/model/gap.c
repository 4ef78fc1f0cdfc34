#include "api/model/gap.h"

#include "base/text.h"

#include <stdarg.h>

static const char *const kind_names[GAP_KINDS] = {
    [GAP_VM_UNCONFIRMED] = "vm_unconfirmed",
    [GAP_OTHER_LAPTOPS] = "other_laptops",
    [GAP_FILES] = "files",
    [GAP_LOST_PERIOD] = "lost_period",
    [GAP_SOURCE_NOT_SET_UP] = "source_not_set_up",
    [GAP_SOURCE_FAILING] = "source_failing",
    [GAP_SOURCE_BEHIND] = "source_behind",
    [GAP_VM_OUT_OF_CONTACT] = "vm_out_of_contact",
    [GAP_REPORTS_SPOOLED] = "reports_spooled",
    [GAP_EVENTS_ARCHIVED] = "events_archived",
    [GAP_SESSIONS_DELETED] = "sessions_deleted",
    [GAP_NOT_CHECKED] = "not_checked",
};

void gap_add(json_t *list, struct gap gap, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *reason = xvasprintf(format, arguments);
    va_end(arguments);
    json_array_append_new(
        list, json_pack("{sssosososo}", "kind", kind_names[gap.kind], "subject",
                        json_from_text(gap.subject), "since", json_from_time(gap.since), "until",
                        json_from_time(gap.until), "reason", json_from_text(reason)));
}

enum gap_kind gap_kind_of(const json_t *gap)
{
    enum gap_kind kind = 0;
    while (kind < GAP_KINDS && !text_equal(kind_names[kind], json_text(gap, "kind")))
        kind++;
    return kind;
}
