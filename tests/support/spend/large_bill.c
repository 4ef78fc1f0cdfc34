#include "tests/support/spend/large_bill.h"

#include "api/model/billing_day.h"
#include "tests/support/spend/bills.h"
#include "tests/support/timing.h"

#include <poll.h>
#include <stdio.h>

/* In order of time, as an export is, so that every piece has many projects. */
const char *large_bill_write(struct site *site, int month, int rows, int projects)
{
    static const char *const models[] = {"Claude Opus 5", "Claude Sonnet 5"};
    static const char *const kinds[] = {"Input", "Output", "Input Cache Read", "Input Cache Write"};
    const char *path = site_path(site, "bill.csv");
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(EXPORT_HEADER, file);
    for (int row = 0; row < rows; row++) {
        const int turn = row / projects;
        const int64_t time = billing_month_start(month) + turn / 4 * DAY + row % 9 * HOUR;
        const char *model = models[(turn / 4 + row) % 2];
        fprintf(file,
                "01A2B3-C4D5E6-F7A8B9,USD,%s,%s — %s Tokens — eu — Context Window Size from 0 to "
                "200000 Tokens,sandbox-%d,%s,%s,%s,%d.%06d,[]\n",
                model, model, kinds[turn % 4], row % projects, month_text(month).text,
                clock_rfc3339(time).text, clock_rfc3339(time + 9 * HOUR).text, row % 7,
                row % 999983);
    }
    assert_int_equal(fclose(file), 0);
    return path;
}

double large_bill_time_sqlite(struct site *site, const char *path)
{
    const char *schema =
        "CREATE TABLE IF NOT EXISTS bill (account, currency, service, sku, project,"
        " month, start, exported, cost, credits);"
        "CREATE INDEX IF NOT EXISTS by_project ON bill (month, project)";
    const double began = timing_now();
    AUTO_PROCESS struct process sqlite = process_start((struct launch){
        .argv = WORDS("sqlite3", site_path(site, "peer.db"), "PRAGMA journal_mode = WAL", schema,
                      site_text(site, ".import --csv --skip 1 %s bill", path))});
    while (!process_has_ended(&sqlite))
        poll(NULL, 0, 10);
    assert_int_equal(sqlite.exit_code, 0);
    return timing_now() - began;
}
