#include "tests/support/spend/bills.h"

#include "api/model/billing_day.h"
#include "base/file.h"
#include "base/text.h"

const char *bill_save(struct site *site, const char *name, const char *text)
{
    AUTO_ERROR struct error err = {0};
    assert_done(file_write(site_path(site, name), text, FILE_PRIVATE, &err), &err);
    return site_path(site, name);
}

json_t *bill_import(struct site *site, const char *text)
{
    return ADMIN_JSON(site->admin, "spend", "import", bill_save(site, "bill.csv", text));
}

const char *bill_row_at(struct site *site, const char *project, int64_t time, const char *location,
                        const char *cost)
{
    return site_text(site, "A1,USD," OPUS_IN("%s") ",%s,%s,%s,,%s,[]\n", location, project,
                     month_text(billing_month(time)).text, clock_rfc3339(time / HOUR * HOUR).text,
                     cost);
}

const char *spend_column(struct caller *caller, const char *query, const char *field)
{
    const json_t *report = call_get(caller, "/v1/spend?sort=key&%s", query);
    AUTO_BUF struct buf column = {0};
    size_t i = 0;
    const json_t *row = NULL;
    json_array_foreach (json_object_get(report, "rows"), i, row) {
        AUTO_FREE char *value = json_display(json_object_get(row, field));
        if (*value && !text_equal(value, "0.00") && !text_equal(value, "0"))
            buf_printf(&column, "%s%s=%s", column.length ? " " : "",
                       json_text(row, json_text(report, "by")), value);
    }
    return site_text(caller->site, "%s", buf_text(&column));
}

void seed_spender(struct site *site, const char *email, const char *team, const char *project)
{
    call_post(site->admin, "/v1/users",
              json_pack("{ssssss}", "email", email, "team", team, "project", project));
}

void report_usage(struct caller *vm, int seq, int64_t time, const char *model, const char *cost)
{
    call_post(vm, "/v1/agent/sync",
              json_pack("{sss[{sssisosssisiss?}]}", "actual", "running", "reports", "type", "usage",
                        "seq", seq, "time", json_from_time(time), "model", model, "input_tokens",
                        100, "output_tokens", 20, "cost_usd", cost));
}
