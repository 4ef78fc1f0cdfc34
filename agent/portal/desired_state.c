#include "agent/portal/desired_state.h"

#include "base/clock.h"
#include "base/text.h"

#include <string.h>

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define KEY_TYPE "ssh-ed25519 "

enum {
    LONGEST_ID = 48
};

bool id_is_plain(const char *text)
{
    const size_t length = strspn(text, LETTERS_AND_DIGITS "_");
    return length > 0 && length <= LONGEST_ID && !text[length];
}

static bool is_public_key(const char *text)
{
    if (!text || !text_starts_with(text, KEY_TYPE))
        return false;
    text += strlen(KEY_TYPE);
    return !text[strspn(text, LETTERS_AND_DIGITS "+/=")];
}

static bool lists_are_sound(const struct orders *orders)
{
    size_t i = 0;
    const json_t *item = NULL;
    json_array_foreach (orders->devices, i, item)
        if (!id_is_plain(json_text(item, "id")))
            return false;
    json_array_foreach (orders->authorities, i, item)
        if (!is_public_key(json_string_value(item)))
            return false;
    return json_is_array(orders->devices) && json_is_array(orders->authorities);
}

bool orders_read(struct orders *orders, json_t *reply, struct error *err)
{
    const json_t *policy = json_object_get(reply, "policy");
    const char *wanted = json_text(reply, "wanted");
    const struct orders read = {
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
        .life = json_number(reply, "life"),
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

    /* A lease that is merely missing must not read as one that is off. */
    if (!json_is_integer(json_object_get(reply, "lease_ms")) || read.lease < 0 ||
        read.lease > 365 * DAY || !*read.epoch || !id_is_plain(read.vm) ||
        !id_is_plain(read.transfer) || (!read.running && !text_equal(wanted, "stopped")) ||
        !lists_are_sound(&read)) {
        error_set(err, ERROR_FAILED, "the portal sent a state that this agent cannot read");
        return advise(err, "Check that agent and portal are of the same release.");
    }
    json_incref(reply);
    orders_free(orders);
    *orders = read;
    return true;
}

void orders_free(struct orders *orders)
{
    json_decref(orders->source);
    *orders = (struct orders){0};
}

const json_t *orders_device(const struct orders *orders, const char *id)
{
    size_t i = 0;
    const json_t *device = NULL;
    json_array_foreach (orders->devices, i, device)
        if (text_equal(json_text(device, "id"), id))
            return device;
    return NULL;
}

bool orders_allow(const struct orders *orders, const char *device)
{
    return orders->running && json_flag(orders_device(orders, device), "allowed");
}

bool orders_block(const struct orders *orders, const char *device)
{
    for (size_t i = 0; i < json_array_size(orders->revoked); i++)
        if (text_equal(json_string_value(json_array_get(orders->revoked, i)), device))
            return true;
    return json_is_false(json_object_get(orders_device(orders, device), "allowed"));
}
