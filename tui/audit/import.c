/* Model calls from a file of Cloud Logging's entries. Only the fields that an event keeps are sent,
 * and the portal takes each call once, so an import can always be run again. */
#include "api/model/model_call.h"
#include "base/file.h"
#include "base/tabular/objects.h"
#include "base/text.h"
#include "tui/audit/audit.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    ENTRIES_PER_SLICE = 1000
};

struct importing {
    struct objects objects;
    json_t *waiting; /* calls that are read, and not yet sent */
    bool ended;
    int64_t entries, others;
    int64_t added, repeated, outside;
    struct error fault; /* of the file; what came before it is still sent */
};

static void release(void *state)
{
    struct importing *importing = state;
    input_close(importing->objects.input);
    json_decref(importing->waiting);
    error_clear(&importing->fault);
    free(importing);
}

static bool take_entry(struct importing *importing, const json_t *entry, struct error *err)
{
    json_t *call = NULL;
    if (!model_call_from_entry(entry, &call, err))
        return objects_blame(&importing->objects, err);
    importing->entries++;
    importing->others += !call;
    return !call || json_array_append_new(importing->waiting, call) == 0;
}

/* A saved reply of the API holds its entries in a list. */
static bool take_object(struct importing *importing, const json_t *object, struct error *err)
{
    const json_t *entries = json_object_get(object, "entries");
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (!take_entry(importing, json_array_get(entries, i), err))
            return false;
    return entries || take_entry(importing, object, err);
}

static void read_some(struct importing *importing)
{
    for (int i = 0; i < ENTRIES_PER_SLICE && !importing->ended &&
                    json_array_size(importing->waiting) < MODEL_CALLS_PER_PIECE;
         i++) {
        AUTO_JSON json_t *object = NULL;
        importing->ended =
            objects_next(&importing->objects, &object, &importing->fault) != RECORD_READ ||
            !take_object(importing, object, &importing->fault);
    }
}

static void report(struct invocation *invocation)
{
    struct importing *importing = invocation->state;
    struct error *fault = &importing->fault;
    if (fault->code == ERROR_NONE && importing->others && importing->others == importing->entries) {
        error_set(fault, ERROR_FAILED, "%s has no entry for a call to a model",
                  input_name(importing->objects.input));
        error_set_next(
            fault, "Save Vertex AI's data-access logs as JSON: docs/google-cloud.md shows how.");
    } else if (fault->code != ERROR_NONE && importing->added) {
        error_set_next(fault,
                       "%s%sThe %" PRId64 " new before it were imported. Importing again "
                       "counts none twice.",
                       fault->next ? fault->next : "", fault->next ? "\n" : "", importing->added);
    }
    if (fault->code != ERROR_NONE) {
        invocation_finish(invocation, fault);
        return;
    }
    AUTO_JSON json_t *value = json_pack(
        "{sIsIsIsIsI}", "entries", (json_int_t)importing->entries, "added",
        (json_int_t)importing->added, "repeated", (json_int_t)importing->repeated, "other",
        (json_int_t)importing->others, "outside", (json_int_t)importing->outside);
    AUTO_FREE char *summary = xasprintf("Imported %" PRId64 " model call%s (%" PRId64
                                        " outside the allowed locations). Left out: %" PRId64
                                        " known already, %" PRId64 " about other things.",
                                        importing->added, text_plural(importing->added),
                                        importing->outside, importing->repeated, importing->others);
    invocation_succeed(invocation, &(struct outcome){.value = value, .summary = summary});
}

static void go_on(struct invocation *invocation);

static void on_taken(struct invocation *invocation, json_t *counts)
{
    struct importing *importing = invocation->state;
    importing->added += json_number(counts, "added");
    importing->repeated += json_number(counts, "repeated");
    importing->outside += json_number(counts, "outside");
    if (importing->added)
        string_set(&invocation->summary, "Some calls were imported.");
    const struct input *input = importing->objects.input;
    if (input_size(input))
        invocation_report_count(invocation, "read bytes:", input_position(input),
                                input_size(input));
    go_on(invocation);
}

static void go_on(struct invocation *invocation)
{
    struct importing *importing = invocation->state;
    read_some(importing);
    AUTO_JSON json_t *body = json_pack("{s[]}", "calls");
    json_t *piece = json_object_get(body, "calls");
    while (json_array_size(importing->waiting) && json_array_size(piece) < MODEL_CALLS_PER_PIECE) {
        json_array_append(piece, json_array_get(importing->waiting, 0));
        json_array_remove(importing->waiting, 0);
    }
    if (json_array_size(piece))
        invocation_send(invocation,
                        (struct api_request){"/v1/model-calls", body, .effect = API_CHANGES},
                        on_taken);
    else if (importing->ended)
        report(invocation);
    else
        invocation_later(invocation, 0, go_on);
}

static bool begin(struct invocation *invocation, struct error *err)
{
    struct importing *importing = invocation_new_state(invocation, sizeof *importing, release);
    const char *path = invocation_operand(invocation);
    struct piece start;
    importing->waiting = json_array();
    if (invocation->reporter->owns_terminal && !file_is_ordinary(path)) {
        error_set(err, ERROR_USAGE, "%s is not a file", path);
        return advise(err, "Check its name. From a pipe, import on the command line.");
    }
    struct input *input = importing->objects.input = input_open(path, err);
    if (!input || !input_peek(input, 4096, &start, err))
        return false;
    if (objects_start(start))
        return true;
    error_set(err, ERROR_FAILED, "%s is %s", input_name(input),
              start.length ? "neither JSON lines nor a JSON array" : "empty");
    return advise(err, "Save the entries as JSON, as 'gcloud logging read --format=json' does.");
}

static void run_audit_import(struct invocation *invocation)
{
    AUTO_ERROR struct error err = {0};
    if (begin(invocation, &err))
        go_on(invocation);
    else
        invocation_finish(invocation, &err);
}

const struct command audit_import_command = {"audit import",
                                             "FILE",
                                             "add model calls from Cloud Logging's entries",
                                             run_audit_import,
                                             TAKES_ONE,
                                             NULL,
                                             PERMIT_IMPORT_CALLS,
                                             .traits = COMMAND_CHANGES};
