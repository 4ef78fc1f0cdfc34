#include "portal/db/functions.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/fold.h"
#include "portal/query/table.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static char *this_boot; /* NULL if the system does not say */

static const char *argument_text(sqlite3_value *value)
{
    return sql_or_empty((const char *)sqlite3_value_text(value));
}

static void function_now(sqlite3_context *context, UNUSED int count, UNUSED sqlite3_value **values)
{
    sqlite3_result_int64(context, store_now(sqlite3_user_data(context)));
}

static void function_boot(sqlite3_context *context, UNUSED int count, UNUSED sqlite3_value **values)
{
    sqlite3_result_text(context, sql_or_empty(this_boot), -1, SQLITE_STATIC);
}

static void function_booted(sqlite3_context *context, UNUSED int count,
                            UNUSED sqlite3_value **values)
{
    sqlite3_result_int64(context, store_booted(sqlite3_user_data(context)));
}

/* Given boot() and store_booted as they once were: how far the clock has been set forward since.
 * The steady clock starts anew with each boot, so of an earlier one nothing can be said. */
static void function_clock_jump(sqlite3_context *context, UNUSED int count, sqlite3_value **values)
{
    const int64_t jump = store_booted(sqlite3_user_data(context)) - sqlite3_value_int64(values[1]);
    const bool known = this_boot && strcmp(argument_text(values[0]), this_boot) == 0;
    sqlite3_result_int64(context, known && llabs(jump) > CLOCK_NOISE ? jump : 0);
}

static void function_fold(sqlite3_context *context, UNUSED int count, sqlite3_value **values)
{
    sqlite3_result_text(context, fold(argument_text(values[0])), -1, free);
}

/* Several times as fast as instr(), which counts characters as it goes. */
static void function_contains(sqlite3_context *context, UNUSED int count, sqlite3_value **values)
{
    sqlite3_result_int(context, strstr(argument_text(values[0]), argument_text(values[1])) != NULL);
}

static void function_words_match(sqlite3_context *context, UNUSED int count, sqlite3_value **values)
{
    sqlite3_result_int(context,
                       fold_words_match(argument_text(values[0]), argument_text(values[1])));
}

static void function_event_words(sqlite3_context *context, UNUSED int count, sqlite3_value **values)
{
    AUTO_JSON json_t *event = json_loads(argument_text(values[0]), 0, NULL);
    sqlite3_result_text(context, table_search_text(&events_resource, event), -1, free);
}

static void read_boot(void)
{
    AUTO_ERROR struct error unknown = {0};
    this_boot = file_read("/proc/sys/kernel/random/boot_id", &unknown);
}

/* now() counts as deterministic, which lets SQLite call it once per query and not once per row. */
void functions_add(struct store *store)
{
    static const struct {
        const char *name;
        int arguments;
        void (*call)(sqlite3_context *context, int count, sqlite3_value **values);
    } functions[] = {
        {"now", 0, function_now},           {"boot", 0, function_boot},
        {"booted", 0, function_booted},     {"clock_jump", 2, function_clock_jump},
        {"fold", 1, function_fold},         {"event_words", 1, function_event_words},
        {"contains", 2, function_contains}, {"words_match", 2, function_words_match},
    };
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_boot);
    for (size_t i = 0; i < COUNT(functions); i++)
        sqlite3_create_function(store->db, functions[i].name, functions[i].arguments,
                                SQLITE_UTF8 | SQLITE_DETERMINISTIC, store, functions[i].call, NULL,
                                NULL);
}
