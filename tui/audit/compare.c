/* Changes go on while this runs. So each page of rows names the event at which it was read, and is
 * compared only once the log has been followed to exactly that event. */
#include "tui/audit/compare.h"
#include "base/text.h"
#include "tui/audit/audit.h"

#include <inttypes.h>

static void on_rows(struct invocation *invocation, json_t *page);
static void on_links(struct invocation *invocation, json_t *reply);

static void give_up(struct invocation *invocation, const char *why)
{
    struct comparing *comparing = invocation->state;
    comparing->skipped = why;
    comparing->done(invocation);
}

static void ask_for_rows(struct invocation *invocation, const json_t *next)
{
    const struct comparing *comparing = invocation->state;
    AUTO_BUF struct buf path = {0};
    buf_printf(&path, "/v1/audit/rows?resource=%s", audited_kinds[comparing->kind].name);
    if (json_is_integer(next))
        buf_printf(&path, "&from=%" PRId64, (int64_t)json_integer_value(next));
    invocation_send(invocation, (struct api_request){.path = buf_text(&path)}, on_rows);
}

static void fail_on_changed_log(struct invocation *invocation)
{
    AUTO_ERROR struct error err = {0};
    error_set(&err, ERROR_FAILED, "the audit log was altered while it was being verified");
    error_set_next(&err, "Run this again to see how.");
    invocation_finish(invocation, &err);
}

static void go_on(struct invocation *invocation)
{
    struct comparing *comparing = invocation->state;
    const int64_t seq = json_number(comparing->page, "seq");
    if (comparing->walk.fault_count || seq < comparing->walk.seq) {
        fail_on_changed_log(invocation);
        return;
    }
    if (comparing->walk.seq < seq) {
        AUTO_FREE char *path = xasprintf("/v1/audit/chain?after=%" PRId64 "&words_after=%" PRId64,
                                         comparing->walk.seq, INT64_MAX);
        invocation_send(invocation, (struct api_request){.path = path}, on_links);
        return;
    }
    comparison_take(&comparing->comparison, comparing->kind, comparing->page);
    const json_t *next = json_object_get(comparing->page, "next");
    if (!json_is_integer(next) && ++comparing->kind == AUDITED_KIND_COUNT)
        comparing->done(invocation);
    else
        ask_for_rows(invocation, next);
}

static void on_links(struct invocation *invocation, json_t *reply)
{
    struct comparing *comparing = invocation->state;
    struct walk *walk = &comparing->walk;
    const json_t *links = json_object_get(reply, "links");
    if (stop_if_archived(invocation, reply, walk->seq))
        return;
    const int64_t end = json_number(comparing->page, "seq");
    for (size_t i = 0; i < json_array_size(links) && walk->seq < end; i++) {
        const json_t *link = json_array_get(links, i);
        AUTO_JSON json_t *event = json_loads(json_text(link, "body"), 0, NULL);
        if (walk_step(walk, json_number(link, "seq"), json_text(link, "body"), event,
                      json_text(link, "hash")))
            expected_apply(&comparing->comparison.expected, event);
    }
    if (json_array_size(links))
        go_on(invocation);
    else
        fail_on_changed_log(invocation);
}

static void on_rows(struct invocation *invocation, json_t *page)
{
    struct comparing *comparing = invocation->state;
    json_keep(&comparing->page, page);
    go_on(invocation);
}

void comparing_start(struct invocation *invocation, const struct inspection *inspection,
                     void (*done)(struct invocation *invocation))
{
    struct comparing *comparing = invocation->state;
    comparing->done = done;
    if (inspection->walk.fault_count) {
        give_up(invocation, "the whole store: an altered log cannot vouch for it");
    } else if (!inspection->has_rows) {
        give_up(invocation, "the whole store: this portal cannot send its rows, so upgrade it");
    } else {
        comparing->walk =
            (struct walk){.seq = inspection->walk.seq, .hash = xstrdup(inspection->walk.hash)};
        ask_for_rows(invocation, NULL);
    }
}

json_t *comparing_describe(const struct comparing *comparing, struct sheet *verdict,
                           struct sheet *facts)
{
    const struct comparison *comparison = &comparing->comparison;
    AUTO_STRLIST struct strlist gaps = {0};
    if (comparing->skipped)
        strlist_add(&gaps, comparing->skipped);
    else
        comparison_gaps(comparison, &gaps);

    if (comparison->fault_count)
        sheet_text(verdict, TONE_BAD, "The store DIFFERS from the log.");
    else if (comparing->skipped)
        sheet_text(verdict, TONE_WARN, "The store was not compared with it.");
    else if (gaps.count)
        sheet_text(verdict, TONE_WARN, "The store matches it, as far as they could be compared.");
    else
        sheet_text(verdict, TONE_GOOD, "The store matches it.");

    AUTO_FREE char *counts = comparison_counts_text(comparison->rows);
    sheet_fact(facts, "Compared", TONE_PLAIN, "%s", counts);
    for (size_t i = 0; i < gaps.count; i++)
        sheet_fact(facts, i ? "" : "Not compared", TONE_WARN, "%s", gaps.items[i]);

    json_t *rows = json_object();
    for (size_t kind = 0; kind < AUDITED_KIND_COUNT; kind++)
        json_object_set_new(rows, audited_kinds[kind].name, json_integer(comparison->rows[kind]));
    return json_pack("{sososo}", "matches",
                     comparing->skipped ? json_null() : json_boolean(!comparison->fault_count),
                     "compared", rows, "not_compared", json_from_texts(&gaps));
}

void comparing_free(struct comparing *comparing)
{
    comparison_free(&comparing->comparison);
    walk_free(&comparing->walk);
    json_release(&comparing->page);
}
