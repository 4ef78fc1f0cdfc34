#include "api/audit/walk.h"

#include "api/model/event.h"
#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const fault_names[] = {
    [FAULT_EDITED] = "edited",     [FAULT_REMOVED] = "removed", [FAULT_MOVED] = "moved",
    [FAULT_ADDED] = "added",       [FAULT_CUT_OFF] = "cut_off", [FAULT_REPLACED] = "replaced",
    [FAULT_MISFILED] = "misfiled", [FAULT_FORGED] = "forged",
};

void walk_free(struct walk *walk)
{
    free(walk->hash);
    free(walk->due_hash);
    json_decref(walk->faults);
    *walk = (struct walk){0};
}

void walk_note(struct walk *walk, enum fault kind, int64_t first, int64_t last, const char *format,
               ...)
{
    if (++walk->fault_count > MOST_FAULTS_LISTED)
        return;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *what = xvasprintf(format, arguments);
    va_end(arguments);
    AUTO_FREE char *text =
        first == last ? xasprintf("event %" PRId64 " %s", first, what)
                      : xasprintf("events %" PRId64 " to %" PRId64 " %s", first, last, what);
    if (!walk->faults)
        walk->faults = json_array();
    json_array_append_new(walk->faults, json_pack("{sssIsIso}", "kind", fault_names[kind], "first",
                                                  (json_int_t)first, "last", (json_int_t)last,
                                                  "text", json_from_text(text)));
}

const char *walk_first_fault(const struct walk *walk)
{
    return json_text(json_array_get(walk->faults, 0), "text");
}

static const char *was(int64_t first, int64_t last)
{
    return first == last ? "was" : "were";
}

/* Accept the previous event's stored hash or its computed one, so that an edit to that event is not
 * blamed on this one. */
static bool check_hash(struct walk *walk, int64_t seq, const char *bytes, const char *hash)
{
    const struct sha256_hex due = event_hash(walk->hash ? walk->hash : "", bytes);
    const bool fits = walk->unanchored || text_equal(due.text, hash) ||
                      (walk->due_hash && text_equal(event_hash(walk->due_hash, bytes).text, hash));
    string_set(&walk->due_hash, fits ? NULL : due.text);
    if (!fits)
        walk_note(walk, FAULT_EDITED, seq, seq, "does not fit its hash: it was edited%s",
                  seq > 1 ? ", or the one before it was, hash and all" : "");
    return fits;
}

bool walk_step(struct walk *walk, int64_t seq, const char *bytes, const json_t *event,
               const char *hash)
{
    walk->events++;
    if (seq == INT64_MAX) {
        walk_note(walk, FAULT_ADDED, seq, seq, "was added: no log is that long");
        return false;
    }
    if (seq <= walk->seq) {
        if (walk->seq == 0)
            walk_note(walk, FAULT_ADDED, seq, seq, "was added before the start of the log");
        else
            walk_note(walk, FAULT_MOVED, seq, seq, "is out of order: it stands after %" PRId64,
                      walk->seq);
        return false;
    }
    if (seq > walk->seq + 1) {
        walk_note(walk, FAULT_REMOVED, walk->seq + 1, seq - 1, "%s removed",
                  was(walk->seq + 1, seq - 1));
        walk->unanchored = true;
    }
    const int64_t own = json_number(event, "seq");
    const bool moved = own && own != seq;
    if (moved)
        walk_note(walk, FAULT_MOVED, own, own, "was moved: it stands in place of %" PRId64, seq);
    const bool sound = !moved && check_hash(walk, seq, bytes, hash);
    walk->unanchored = moved;
    walk->seq = seq;
    string_set(&walk->hash, hash);
    return sound;
}

bool walk_step_listed(struct walk *walk, json_t *event)
{
    AUTO_FREE char *hash = xstrdup(json_text(event, "hash"));
    json_object_del(event, "hash");
    AUTO_FREE char *bytes = json_encode(event);
    return walk_step(walk, json_number(event, "seq"), bytes, event, hash);
}

void walk_compare(struct walk *walk, struct witness *witness, const char *hash, const char *who,
                  const json_t *checkpoint)
{
    if (witness->differs)
        return;
    if (text_equal(hash, walk->hash)) {
        witness->agreed = walk->seq;
        return;
    }
    /* Every later hash differs too, so only the first is reported. */
    witness->differs = true;
    const int64_t first = witness->agreed + 1;
    walk_note(walk, FAULT_REPLACED, first, walk->seq,
              "%s not what %s at %s: the log was rewritten from %s on",
              first == walk->seq ? "is" : "are", who,
              clock_rfc3339(json_time(checkpoint, "time")).text,
              first == walk->seq ? "there" : "one of them");
}

void walk_expect_end(struct walk *walk, const char *who, const json_t *checkpoint)
{
    const int64_t last = json_number(checkpoint, "seq");
    if (last > walk->seq)
        walk_note(walk, FAULT_CUT_OFF, walk->seq + 1, last, "%s cut off: %s %s at %s",
                  was(walk->seq + 1, last), who, last == walk->seq + 1 ? "it" : "them",
                  clock_rfc3339(json_time(checkpoint, "time")).text);
}
