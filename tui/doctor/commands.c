/* Runs every check that can be run, and names the fix for each that fails. It changes nothing. */
#include "base/text.h"
#include "tui/command/handlers.h"
#include "tui/doctor/checks.h"

#define NEEDS(...) ((check_fn *const[]){__VA_ARGS__, NULL})

/* The names are part of the JSON output. A check is skipped unless those that it needs passed. */
static const struct check {
    const char *name;
    check_fn *run;
    check_fn *const *needs;
} checks[] = {
    {"config", check_config, NULL},
    {"key", check_key, NEEDS(check_config)},
    {"permissions", check_permissions, NEEDS(check_key)},
    {"dates", check_dates, NEEDS(check_key)},
    {"proxy", check_proxy, NEEDS(check_config)},
    {"lookup", check_lookup, NEEDS(check_proxy)},
    {"connection", check_connection, NEEDS(check_lookup)},
    {"tls", check_tls, NEEDS(check_connection)},
    {"clock", check_local_clock, NEEDS(check_connection)},
    {"role", check_role, NEEDS(check_dates, check_tls)},
    {"restore", check_restore, NEEDS(check_role)},
};

static const struct {
    const char *name, *shown;
    enum tone tone;
} verdicts[] = {
    [VERDICT_OK] = {"ok", "ok", TONE_GOOD},
    [VERDICT_WARNING] = {"warning", "WARNING", TONE_WARN},
    [VERDICT_FAILED] = {"failed", "FAILED", TONE_BAD},
    [VERDICT_SKIPPED] = {"skipped", "skipped", TONE_QUIET},
    [VERDICT_UNKNOWN] = {"unknown", "UNKNOWN", TONE_WARN},
};

static bool have_passed(check_fn *const *needs, const enum verdict *results)
{
    for (check_fn *const *needed = needs; needed && *needed; needed++)
        for (size_t i = 0; i < COUNT(checks); i++)
            if (checks[i].run == *needed && results[i] >= VERDICT_FAILED)
                return false;
    return true;
}

static void describe(struct sheet *sheet, const char *name, enum verdict verdict,
                     const char *detail, const char *fix)
{
    sheet_fact(sheet, name, verdicts[verdict].tone, "%s%s%s", verdicts[verdict].shown,
               *detail ? ": " : "", detail);
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, fix ? fix : "", "\n");
    for (size_t i = 0; i < lines.count; i++)
        sheet_fact(sheet, "", TONE_PLAIN, "%s", lines.items[i]);
}

/* Adds checks that the portal has made, and releases them. Returns whether any failed. */
static bool add_reported(json_t *reported, const char *prefix, json_t *rows, struct sheet *sheet,
                         struct buf *failed)
{
    AUTO_JSON json_t *checked = reported;
    const size_t before = failed->length;
    size_t i = 0;
    json_t *row = NULL;
    json_array_foreach (checked, i, row) {
        AUTO_FREE char *name = xasprintf("%s%s", prefix, json_text(row, "check"));
        enum verdict verdict = VERDICT_OK;
        while (verdict < VERDICT_UNKNOWN &&
               !text_equal(verdicts[verdict].name, json_text(row, "status")))
            verdict++;
        describe(sheet, name, verdict, json_text(row, "detail"), json_text(row, "fix"));
        json_set_text(row, "check", name);
        json_array_append(rows, row);
        if (verdict == VERDICT_FAILED)
            buf_join(failed, ", ", name);
    }
    return failed->length > before;
}

static void checkup_free(struct checkup *checkup)
{
    setup_free(&checkup->setup);
    identity_free(&checkup->identity);
    error_clear(&checkup->probe.error);
}

void run_doctor(struct invocation *invocation)
{
    AUTO(checkup_free) struct checkup checkup = {.arguments = &invocation->arguments};
    AUTO_JSON json_t *rows = json_array();
    AUTO_SHEET struct sheet sheet = {0};
    AUTO_BUF struct buf failed = {0};
    enum error_code first = ERROR_NONE;
    enum verdict results[COUNT(checks)] = {0};
    for (size_t i = 0; i < COUNT(checks); i++) {
        const struct check *check = &checks[i];
        AUTO_BUF struct buf found = {0};
        AUTO_ERROR struct error fault = {0};
        results[i] = have_passed(check->needs, results) ? check->run(&checkup, &found, &fault)
                                                        : VERDICT_SKIPPED;
        const char *detail = fault.cause ? fault.cause : buf_text(&found);
        describe(&sheet, check->name, results[i], detail, fault.next);
        json_array_append_new(
            rows, json_pack("{sssssoso}", "check", check->name, "status", verdicts[results[i]].name,
                            "detail", json_from_text(detail), "fix", json_from_text(fault.next)));
        if (results[i] != VERDICT_FAILED)
            continue;
        buf_join(&failed, ", ", check->name);
        first = first == ERROR_NONE ? fault.code : first;
    }
    const bool may_ask_google = first == ERROR_NONE;
    if (have_passed(NEEDS(check_role), results) &&
        add_reported(checks_of_portal(&checkup), "", rows, &sheet, &failed) && first == ERROR_NONE)
        first = ERROR_FAILED;
    if (may_ask_google &&
        add_reported(checks_of_google(&checkup), "google.", rows, &sheet, &failed))
        first = ERROR_FAILED;
    invocation->reporter->result(invocation, &(struct outcome){.value = rows, .sheet = &sheet});

    AUTO_ERROR struct error err = {0};
    error_set(&err, first, "these checks failed: %s", buf_text(&failed));
    error_set_next(&err, "Start with the fix for the first.");
    invocation_finish(invocation, first == ERROR_NONE ? NULL : &err);
}
