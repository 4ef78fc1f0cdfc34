#include "agent/portal/desired_state.h"

#include "agent/process/fd.h"
#include "base/clock.h"
#include "base/text.h"

#include <string.h>

#define KEY_TYPE "ssh-ed25519 "

static bool is_public_key(const char *text)
{
    if (!text || !text_starts_with(text, KEY_TYPE))
        return false;
    text += strlen(KEY_TYPE);
    return !text[strspn(text, LETTERS_AND_DIGITS "+/=")];
}

static bool lists_are_valid(const struct desired_state *desired)
{
    size_t i = 0;
    const json_t *item = NULL;
    json_array_foreach (desired->devices, i, item)
        if (!id_is_plain(json_text(item, "id")))
            return false;
    json_array_foreach (desired->authorities, i, item)
        if (!is_public_key(json_string_value(item)))
            return false;
    return json_is_array(desired->devices) && json_is_array(desired->authorities);
}

bool desired_state_read(struct desired_state *desired, json_t *reply, struct error *err)
{
    const json_t *policy = json_object_get(reply, "policy");
    const char *wanted = json_text(reply, "wanted");
    const struct desired_state read = {
        .source = reply,
        .epoch = json_text(reply, "epoch"),
        .witnessed = json_number(reply, "witnessed"),
        .version = json_number(reply, "version"),
        .vm = json_text(reply, "id"),
        .running = text_equal(wanted, "running"),
        .lease = json_number(reply, "lease_ms"),
        .devices = json_object_get(reply, "devices"),
        .revoked = json_object_get(reply, "revoked"),
        .end_sessions = json_object_get(reply, "end_sessions"),
        .authorities = json_object_get(reply, "user_authorities"),
        .transfer = json_text(policy, "transfer"),
        .forwarding = json_flag(policy, "forwarding"),
        .generation = json_number(reply, "life"),
        .ephemeral = json_flag(policy, "ephemeral"),
        .staff_stopped = text_equal(json_text(reply, "stop"), "staff"),
        .concerns = json_number(reply, "concerns"),
        .in_question = json_flag(reply, "in_question"),
        .set_aside = json_object_get(reply, "set_aside"),
        .egress = json_object_get(policy, "egress"),
        .limits = json_object_get(policy, "limits"),
        .folders = json_object_get(policy, "folders"),
        .claude = json_object_get(policy, "claude"),
    };

    /* A missing lease_ms must not be read as 0, which would turn the lease off. */
    if (!json_is_integer(json_object_get(reply, "lease_ms")) || read.lease < 0 ||
        read.lease > 365 * DAY || !*read.epoch || !id_is_plain(read.vm) ||
        !id_is_plain(read.transfer) || (!read.running && !text_equal(wanted, "stopped")) ||
        !lists_are_valid(&read)) {
        error_set(err, ERROR_FAILED, "the portal sent a state that this agent cannot read");
        return advise(err, "Check that agent and portal are of the same release.");
    }
    json_incref(reply);
    desired_state_free(desired);
    *desired = read;
    return true;
}

void desired_state_free(struct desired_state *desired)
{
    json_decref(desired->source);
    *desired = (struct desired_state){0};
}

const json_t *desired_state_device(const struct desired_state *desired, const char *id)
{
    size_t i = 0;
    const json_t *device = NULL;
    json_array_foreach (desired->devices, i, device)
        if (text_equal(json_text(device, "id"), id))
            return device;
    return NULL;
}

bool desired_state_allows(const struct desired_state *desired, const char *device)
{
    return desired->running && json_flag(desired_state_device(desired, device), "allowed");
}

bool desired_state_blocks(const struct desired_state *desired, const char *device)
{
    for (size_t i = 0; i < json_array_size(desired->revoked); i++)
        if (text_equal(json_string_value(json_array_get(desired->revoked, i)), device))
            return true;
    return json_is_false(json_object_get(desired_state_device(desired, device), "allowed"));
}
