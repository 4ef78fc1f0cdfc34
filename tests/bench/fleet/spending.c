/* Three months of bills, with a project for each person. */
#include "api/model/billing_day.h"
#include "tests/bench/fleet/results.h"
#include "tests/bench/fleet/stage.h"
#include "tests/support/spend/large_bill.h"

#include <poll.h>

enum {
    MONTHS = 3
};

static const char *run_to_its_end(struct site *site, const char *script, const char *file)
{
    AUTO_FREE char *program = process_path("sandbox-admin");
    AUTO_PROCESS struct process shell =
        admin_start(site->admin, WORDS("sh", "-c", script, program, file));
    while (!process_has_ended(&shell))
        poll(NULL, 0, 10);
    if (shell.exit_code != 0)
        fail_msg("%s failed: %s", script, shell.err);
    return site_text(site, "%s", shell.out);
}

void measure_spending(struct stage *stage)
{
    struct site *site = stage->site;
    run_to_its_end(site,
                   "\"$0\" users list -o csv | awk -F, 'NR == 1 {print \"email,project\"}"
                   " NR > 1 {print $1 \",sandbox-\" NR - 2}' >\"$1\" && \"$0\" users import \"$1\"",
                   site_path(site, "projects.csv"));
    double ours = 0;
    double theirs = 0;
    for (int before = MONTHS - 1; before >= 0; before--) {
        stage->bill_file =
            large_bill_write(site, billing_month(clock_now()) - before,
                             (int)stage->size.spend_rows / MONTHS, (int)stage->size.people);
        const double began = timing_now();
        assert_contains(run_to_its_end(site, "\"$0\" spend import \"$1\"", stage->bill_file),
                        "Imported");
        ours += timing_now() - began;
        theirs += large_bill_time_sqlite(site, stage->bill_file);
    }
    result_compare("spend import, CSV", ours / SECOND, "sqlite3", theirs / SECOND, " s", AT_MOST,
                   1.5);
}
