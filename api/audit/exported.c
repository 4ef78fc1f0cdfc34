#include "api/audit/exported.h"

#include "api/model/event.h"
#include "base/tabular/input.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

#define BY_PORTAL "the portal signed"

struct lines {
    struct input *input;
    int64_t number;
    struct error fault;
};

/* With its line break. False at the end, or on a fault. */
static bool next_line(struct lines *lines, struct piece *line)
{
    lines->number++;
    for (size_t wanted = 1; wanted <= INPUT_RECORD_MAX_BYTES; wanted = line->length + 1) {
        if (!input_peek(lines->input, wanted, line, &lines->fault))
            return false;
        const char *end = memchr(line->bytes, '\n', line->length);
        if (!end && line->length >= wanted)
            continue;
        line->length = end ? (size_t)(end - line->bytes) + 1 : line->length;
        input_skip(lines->input, line->length);
        return line->length > 0;
    }
    error_set(&lines->fault, ERROR_FAILED, "line %" PRId64 " is longer than 1 MiB", lines->number);
    return advise(&lines->fault, "Give JSON Lines, as 'audit export' writes them.");
}

static bool is_blank(struct piece line)
{
    while (line.length > 0 && *line.bytes && strchr(" \t\r\n", *line.bytes))
        line = (struct piece){line.bytes + 1, line.length - 1};
    return line.length == 0;
}

/* False at the end. *event is NULL for a line that is not JSON. */
static bool next_event(struct lines *lines, json_t **event)
{
    json_release(event);
    for (struct piece line; next_line(lines, &line);) {
        if (is_blank(line))
            continue;
        /* Duplicate members are refused: another program might read the one that was not checked.
         */
        *event = json_loadb(line.bytes, line.length, JSON_REJECT_DUPLICATES, NULL);
        return true;
    }
    return false;
}

static bool check_signature(struct walk *walk, const json_t *checkpoint, const char *authorities,
                            struct error *err)
{
    if (!checkpoint) {
        error_set(err, ERROR_FAILED, "its first line holds no checkpoint");
        return advise(err, "Its start was cut off, or it is not the JSON Lines of an "
                           "'audit export' by time or seq alone.");
    }
    AUTO(signers_free) struct signers signers = signers_read(authorities);
    const enum signature signature = checkpoint_check(checkpoint, &signers);
    walk->signer_unknown = signature == SIGNATURE_UNKNOWN;
    if (walk->signer_unknown) {
        error_set(err, ERROR_FAILED, "it is not signed by an authority that you trust");
        return advise(
            err,
            "Check that it is from this portal. 'audit check' takes another authority with --ca, "
            "such as a retired one from 'authorities list -o json'.");
    }
    if (signature == SIGNATURE_BAD) {
        error_set(err, ERROR_FAILED, "its checkpoint was edited: the signature does not fit");
        return advise(err, "Do not rely on this file. Export it again.");
    }
    return true;
}

static void take_event(struct walk *walk, json_t *event, int64_t line, const json_t *checkpoint)
{
    const int64_t seq = json_number(event, "seq");
    const int64_t last = json_number(checkpoint, "seq");
    if (seq == 0) {
        walk_note(walk, FAULT_EDITED, walk->seq + 1, walk->seq + 1,
                  "is due, but line %" PRId64 " is no event", line);
    } else if (checkpoint && (seq < json_number(checkpoint, "first") || seq > last)) {
        walk_note(walk, FAULT_ADDED, seq, seq,
                  "was added: the portal did not sign for line %" PRId64, line);
    } else if (walk_step_listed(walk, event) && seq == last) {
        struct witness portal = {.agreed = json_number(checkpoint, "first") - 1};
        walk_compare(walk, &portal, json_text(checkpoint, "hash"), BY_PORTAL, checkpoint);
    }
}

static json_t *walk_lines(struct walk *walk, struct lines *lines, const char *authorities,
                          struct observer observer, struct error *err)
{
    AUTO_JSON json_t *event = NULL;
    next_event(lines, &event);
    AUTO_JSON json_t *checkpoint =
        authorities ? json_incref(json_object_get(event, EXPORT_CHECKPOINT)) : NULL;
    if (authorities && !check_signature(walk, checkpoint, authorities, err))
        return NULL;
    json_object_del(event, EXPORT_CHECKPOINT);
    const int64_t first = checkpoint ? json_number(checkpoint, "first") : json_number(event, "seq");
    walk->seq = GREATER(first, 1) - 1;
    walk->unanchored = !checkpoint;
    string_set(&walk->hash, json_text(checkpoint, "previous"));
    do {
        take_event(walk, event, lines->number, checkpoint);
        if (observer.see && walk->fault_count == 0)
            observer.see(observer.context, event, walk->hash);
    } while (next_event(lines, &event));
    walk_expect_end(walk, BY_PORTAL, checkpoint);
    return checkpoint ? json_incref(checkpoint) : json_object();
}

json_t *exported_check(struct walk *walk, const char *path, const char *authorities,
                       struct observer observer, struct error *err)
{
    struct lines lines = {.input = input_open(path, err)};
    if (!lines.input)
        return NULL;
    json_t *checkpoint = walk_lines(walk, &lines, authorities, observer, err);
    if (lines.fault.code != ERROR_NONE) {
        error_copy(err, &lines.fault);
        json_release(&checkpoint);
    }
    if (!checkpoint)
        error_prefix(err, "cannot check %s", path);
    input_close(lines.input);
    error_clear(&lines.fault);
    return checkpoint;
}

struct following {
    struct series *series;
    bool joined; /* from then on the file's own chain vouches for each event */
    struct error fault;
};

static bool join(struct following *following, const json_t *event, const char *hash)
{
    const struct series *series = following->series;
    const int64_t seq = json_number(event, "seq");
    if (series->unanchored)
        return true;
    if (seq > series->seq + 1) {
        error_set(&following->fault, ERROR_FAILED,
                  "it starts at event %" PRId64 ", but event %" PRId64 " is due", seq,
                  series->seq + 1);
        return advise(&following->fault, "Give the files oldest first, and leave none out.");
    }
    AUTO_FREE char *bytes = json_encode(event);
    if (text_equal(hash, seq == series->seq ? series->hash : event_hash(series->hash, bytes).text))
        return true;
    error_set(&following->fault, ERROR_FAILED,
              "it holds another history: it does not follow from event %" PRId64, series->seq);
    return advise(&following->fault,
                  "Check that it is this portal's, and not from the other side of a restore.");
}

static void see(void *context, json_t *event, const char *hash)
{
    struct following *following = context;
    struct series *series = following->series;
    const int64_t seq = json_number(event, "seq");
    if (seq < series->seq || following->fault.code != ERROR_NONE ||
        (series->last && seq > series->last))
        return;
    following->joined = following->joined || join(following, event, hash);
    if (!following->joined || seq == series->seq)
        return;
    series->unanchored = false;
    series->seq = seq;
    string_set(&series->hash, hash);
    series->observer.see(series->observer.context, event, hash);
}

bool series_follow(struct series *series, const char *path, const char *authorities,
                   struct error *err)
{
    AUTO_WALK struct walk walk = {0};
    struct following following = {.series = series};
    AUTO_JSON json_t *checkpoint =
        exported_check(&walk, path, authorities, (struct observer){see, &following}, err);
    AUTO_ERROR struct error fault = following.fault;
    series->signer_unknown = walk.signer_unknown;
    if (!checkpoint)
        return false;
    if (walk.fault_count) {
        error_set(err, ERROR_FAILED, "%s was altered: %s", path, walk_first_fault(&walk));
        return advise(err, "Do not rely on this file. Use another copy.");
    }
    if (fault.code == ERROR_NONE)
        return true;
    error_copy(err, &fault);
    error_prefix(err, "%s", path);
    return false;
}

void series_free(struct series *series)
{
    string_release(&series->hash);
}
