/* VMs and their sessions in words. */
#include "api/model/machine.h"
#include "base/text.h"
#include "tui/vms/sandbox_details.h"

#include <inttypes.h>

enum tone tone_of_vm(const json_t *vm)
{
    const char *actual = json_text(vm, "actual");
    if (!text_equal(json_text(vm, "status"), "active"))
        return TONE_QUIET;
    if (*json_text(vm, "difference"))
        return text_equal(actual, "failed") ? TONE_BAD : TONE_WARN;
    return text_equal(actual, "running") ? TONE_GOOD : TONE_PLAIN;
}

static char *state_of_vm(const json_t *vm)
{
    if (text_equal(json_text(vm, "status"), "pending"))
        return xstrdup(json_text(vm, "difference"));
    return join_fields(vm, ": ", FIELDS("actual", "difference"));
}

static char *wish_of_vm(const json_t *vm)
{
    const char *stop = json_text(vm, "stop");
    if (!*stop)
        return xstrdup(json_text(vm, "wanted"));
    AUTO_FREE char *who = join_fields(vm, ": ", FIELDS("stopped_by", "stop_reason"));
    if (text_equal(json_text(vm, "status"), "revoked"))
        return xasprintf("revoked by %s", *who ? who : stop);
    return xasprintf("stopped by %s; %s", *who ? who : stop,
                     text_equal(json_text(vm, "who_can_start"), "security")
                         ? "only security or an admin can start it"
                     : text_equal(stop, "staff") ? "its owner cannot start it"
                                                 : "ssh starts it");
}

static void describe_machine(struct sheet *sheet, const json_t *row)
{
    struct machine_name name;
    const char *status = json_text(row, "machine_status");
    if (!machine_parse(json_text(row, "machine"), &name))
        return;
    sheet_fact(sheet, "Machine", TONE_PLAIN, "%s%sin %s of %s", status, *status ? ", " : "",
               name.zone, name.project);
    if (!text_equal(json_text(row, "machine_error"), json_text(row, "difference")))
        sheet_fact(sheet, "", TONE_BAD, "%s", json_text(row, "machine_error"));
}

static void describe_state(struct sheet *sheet, const json_t *row)
{
    AUTO_FREE char *state = state_of_vm(row);
    AUTO_FREE char *wish = wish_of_vm(row);
    AUTO_FREE char *kind = join_fields(row, ", as ", FIELDS("kind", "account"));
    const char *status = json_text(row, "status");
    sheet_fact(sheet, "VM", TONE_STRONG, "%s", json_text(row, "name"));
    sheet_fact(sheet, "Owner", TONE_STRONG, "%s", json_text(row, "user"));
    sheet_fact(sheet, *kind ? "Kind" : "Address", TONE_PLAIN, "%s%s%s", kind, *kind ? ", at " : "",
               json_text(row, "address"));
    if (text_equal(json_text(row, "home"), "ephemeral"))
        sheet_fact(sheet, "Home", TONE_WARN,
                   "ephemeral: a stop by its owner or by idleness wipes it");
    if (!text_equal(status, "active"))
        sheet_fact(sheet, "Status", tone_of_status(status), "%s", status);
    sheet_fact(sheet, "Wanted", TONE_PLAIN, "%s", wish);
    sheet_fact(sheet, "Actual", tone_of_vm(row), "%s", state);
    describe_machine(sheet, row);
    sheet_fact(sheet, "Sessions", TONE_PLAIN, "%" PRId64 " open", json_number(row, "sessions"));
}

void describe_vm_briefly(struct sheet *sheet, const json_t *row, int64_t now)
{
    describe_state(sheet, row);
    describe_time(sheet, "Last heard", json_time(row, "last_seen"), now);
    sheet_fact(sheet, "Id", TONE_PLAIN, "%s", json_text(row, "id"));
}

void describe_vm(struct sheet *sheet, const json_t *row, int64_t now)
{
    describe_fn *const parts[] = {describe_use,    describe_walls,   describe_egress,
                                  describe_limits, describe_folders, describe_set_aside,
                                  describe_claude};
    describe_state(sheet, row);
    for (size_t i = 0; i < COUNT(parts); i++)
        parts[i](sheet, row, now);
    describe_time(sheet, "Last heard", json_time(row, "last_seen"), now);
    sheet_fact(sheet, "Id", TONE_PLAIN, "%s", json_text(row, "id"));
}

void describe_vm_in_a_line(struct sheet *sheet, const json_t *row, UNUSED int64_t now)
{
    AUTO_FREE char *state = state_of_vm(row);
    sheet_fact(sheet, json_text(row, "name"), tone_of_vm(row), "wanted %s, actual %s",
               json_text(row, "wanted"), state);
    sheet_clip_last(sheet);
}

enum tone tone_of_session(const json_t *session)
{
    const char *status = json_text(session, "status");
    return text_equal(status, "open")     ? TONE_GOOD
           : text_equal(status, "closed") ? TONE_QUIET
                                          : TONE_WARN;
}

void describe_session(struct sheet *sheet, const json_t *row, int64_t now)
{
    AUTO_FREE char *in = text_bytes(json_number(row, "bytes_in"));
    AUTO_FREE char *out = text_bytes(json_number(row, "bytes_out"));
    AUTO_FREE char *status = join_fields(row, ": ", FIELDS("status", "end_reason"));
    sheet_fact(sheet, "Person", TONE_STRONG, "%s", json_text(row, "user"));
    sheet_fact(sheet, "Laptop", TONE_STRONG, "%s (%s)", json_text(row, "device_name"),
               json_text(row, "device"));
    sheet_fact(sheet, "From", TONE_PLAIN, "%s", json_text(row, "address"));
    sheet_fact(sheet, "VM", TONE_PLAIN, "%s", json_text(row, "vm"));
    sheet_fact(sheet, "Status", tone_of_session(row), "%s", status);
    describe_time(sheet, "Started", json_time(row, "started"), now);
    describe_time(sheet, "Ended", json_time(row, "ended"), now);
    sheet_fact(sheet, "Traffic", TONE_PLAIN, "%s to the VM, %s to the laptop", in, out);
    sheet_fact(sheet, "Certificate", TONE_PLAIN, "%s", json_text(row, "certificate"));
    sheet_fact(sheet, "Id", TONE_PLAIN, "%s", json_text(row, "id"));
}

void describe_session_in_a_line(struct sheet *sheet, const json_t *row, int64_t now)
{
    AUTO_FREE char *time = time_in_brief(json_time(row, "started"), now);
    AUTO_FREE char *out = text_bytes(json_number(row, "bytes_out"));
    sheet_fact(sheet, time, tone_of_session(row), "%-7s  %s → %s  from %s  %s out",
               json_text(row, "status"), json_text(row, "device_name"), json_text(row, "vm"),
               json_text(row, "address"), out);
    sheet_clip_last(sheet);
}
