#include "api/audit/comparison.h"

#include "api/audit/walk.h"
#include "base/text.h"

#include <inttypes.h>

/* One row as the log and the store have it. `stored` is NULL if the store lacks it. */
struct pair {
    enum audited_kind kind;
    const char *id;
    const json_t *logged;
    const json_t *stored;
};

/* Returns the fault as listed, or NULL if enough are listed already. */
static json_t *note(struct comparison *comparison, const struct pair *pair, const char *fault_kind,
                    const char *what)
{
    if (++comparison->fault_count > MOST_FAULTS_LISTED)
        return NULL;
    const struct audited *kind = &audited_kinds[pair->kind];
    const char *label = pair->kind == AUDITED_ADMINS ? "email" : "name";
    const char *name =
        json_text(json_object_get(pair->logged, label) ? pair->logged : pair->stored, label);
    AUTO_FREE char *text = *name ? xasprintf("%s %s (%s) %s", kind->one, name, pair->id, what)
                                 : xasprintf("%s %s %s", kind->one, pair->id, what);
    const json_int_t seq = json_number(pair->logged, EXPECTED_SEQ);
    json_t *fault = json_pack("{sssIsIss}", "kind", fault_kind, "first", seq, "last", seq,
                              "resource", kind->name);
    json_set_text(fault, "id", pair->id);
    json_set_text(fault, "text", text);
    if (!comparison->faults)
        comparison->faults = json_array();
    json_array_append_new(comparison->faults, fault);
    return fault;
}

static bool agrees(const json_t *logged, const char *stored)
{
    if (json_is_string(logged))
        return text_equal(json_string_value(logged), stored);
    AUTO_JSON json_t *list = json_loads(stored, 0, NULL);
    return json_equal(logged, list);
}

static void compare_field(struct comparison *comparison, const struct pair *pair, const char *field)
{
    const json_t *logged = json_object_get(pair->logged, field);
    const char *stored = json_text(pair->stored, field);
    if (logged && agrees(logged, stored))
        return;

    /* The event for going back to the portal's setting names only the level that it then had. */
    if (text_equal(field, "egress") && (!logged || text_equal(stored, AUDITED_DEFAULT_EGRESS))) {
        comparison->egress_unchecked += json_flag(pair->logged, EXPECTED_ADDED);
        return;
    }
    if (!logged)
        return;
    const bool is_text = json_is_string(logged);
    const char *quote = is_text ? "\"" : "";
    AUTO_FREE char *due = is_text ? xstrdup(json_string_value(logged)) : json_encode(logged);
    AUTO_FREE char *what = xasprintf("has %s %s%s%s in the store, but %s%s%s in the log", field,
                                     quote, stored, quote, quote, due, quote);
    json_t *fault = note(comparison, pair, "row_edited", what);
    json_set_text(fault, "field", field);
    json_set_text(fault, "logged", due);
    json_set_text(fault, "stored", stored);
}

/* Revoking or offboarding is how staff deal with a row that should not be there. */
static bool is_dealt_with(const json_t *logged)
{
    const char *status = json_text(logged, "status");
    return text_equal(status, "revoked") || text_equal(status, "offboarded");
}

static void compare_row(struct comparison *comparison, enum audited_kind kind, const json_t *stored)
{
    const char *id = json_text(stored, "id");
    AUTO_JSON json_t *logged = expected_take(&comparison->expected, kind, id);
    const struct pair pair = {kind, id, logged, stored};
    comparison->rows[kind]++;
    if (!json_flag(logged, EXPECTED_ADDED)) {
        if (comparison->expected.first_seq != 1)
            comparison->unchecked[kind]++;
        else if (!is_dealt_with(logged))
            note(comparison, &pair, "row_added", "is in the store, but no event added it");
    }
    for (const char *const *field = audited_kinds[kind].fields; *field; field++)
        compare_field(comparison, &pair, *field);
}

static void note_missing(struct comparison *comparison, enum audited_kind kind)
{
    AUTO_STRLIST struct strlist ids = {0};
    expected_remaining(&comparison->expected, kind, &ids);
    for (size_t i = 0; i < ids.count; i++) {
        AUTO_JSON json_t *logged = expected_take(&comparison->expected, kind, ids.items[i]);
        note(comparison, &(struct pair){kind, ids.items[i], .logged = logged}, "row_removed",
             "is in the log, but was deleted from the store");
    }
}

void comparison_take(struct comparison *comparison, enum audited_kind kind, const json_t *page)
{
    const json_t *rows = json_object_get(page, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++)
        compare_row(comparison, kind, json_array_get(rows, i));
    if (!json_is_integer(json_object_get(page, "next")))
        note_missing(comparison, kind);
}

char *comparison_counts_text(const int64_t counts[AUDITED_KIND_COUNT])
{
    struct buf text = {0};
    for (size_t kind = 0; kind < AUDITED_KIND_COUNT; kind++) {
        AUTO_FREE char *count = text_count(counts[kind]);
        if (counts[kind])
            buf_printf(&text, "%s%s %s", text.length ? ", " : "", count,
                       counts[kind] == 1 ? audited_kinds[kind].one : audited_kinds[kind].many);
    }
    return buf_take(&text);
}

void comparison_gaps(const struct comparison *comparison, struct strlist *gaps)
{
    AUTO_FREE char *unchecked = comparison_counts_text(comparison->unchecked);
    if (comparison->expected.first_seq != 1)
        strlist_own(gaps, xasprintf("what only archived events would show%s%s%s: name all the "
                                    "archives to compare that too",
                                    *unchecked ? " (about " : "", unchecked,
                                    *unchecked ? ", and any deleted row)" : ""));
    if (comparison->egress_unchecked)
        strlist_own(gaps, xasprintf("the egress of %" PRId64 " VM%s, last set to default or by a "
                                    "replay: the log does not give the result of either",
                                    comparison->egress_unchecked,
                                    text_plural(comparison->egress_unchecked)));
}

void comparison_free(struct comparison *comparison)
{
    expected_free(&comparison->expected);
    json_release(&comparison->faults);
}
