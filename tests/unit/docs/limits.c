/* docs/limits.md gives the figures that the code goes by, and each falls exactly there. */
#include "agent/egress/request.h"
#include "agent/egress/serve.h"
#include "agent/egress/telemetry.h"
#include "agent/process/fd.h"
#include "api/model/egress.h"
#include "api/model/email.h"
#include "api/model/filter.h"
#include "api/model/folder.h"
#include "api/tail.h"
#include "base/file.h"
#include "base/tabular/objects.h"
#include "base/text.h"
#include "import/bills/bill.h"
#include "import/directory/file.h"
#include "portal/dispatch/call.h"
#include "portal/server/connection.h"
#include "tests/support/test.h"
#include "widgets/keys.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

static int64_t figure_in(const char *cell)
{
    static const char *const units[] = {"KiB", "MiB", "GiB"};
    AUTO_FREE char *plain = text_fill(cell, (const char *const[][2]){{",", ""}}, 1);
    int64_t figure = strtoll(plain, NULL, 10);
    for (size_t i = 0; i < COUNT(units); i++)
        if (strstr(cell, units[i]))
            figure *= INT64_C(1024) << 10 * i;
    return figure;
}

/* "what = figure" for each row of the page whose second cell is a figure. */
static struct strlist documented(void)
{
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *page = file_read("docs/limits.md", &err);
    AUTO_STRLIST struct strlist lines = {0};
    struct strlist limits = {0};
    assert_done(page, &err);
    strlist_split(&lines, page, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        AUTO_STRLIST struct strlist cells = {0};
        strlist_split(&cells, lines.items[i], "|");
        if (*lines.items[i] == '|' && figure_in(cells.items[1]))
            strlist_own(&limits, xasprintf("%s= %lld", cells.items[0] + 1,
                                           (long long)figure_in(cells.items[1])));
    }
    return limits;
}

static int64_t default_of(const char *setting)
{
    const struct config_key *key = settings_keys;
    while (!text_equal(key->name, setting))
        key++;
    return figure_in(key->fallback);
}

static void the_page_has_the_figures_of_the_code(UNUSED void **state)
{
    const struct {
        const char *what;
        int64_t figure;
    } limits[] = {
        {"request line and headers", MAX_HEADER_BYTES},
        {"body", MAX_BODY_BYTES},
        {"depth of JSON, here and in any file", JSON_PARSER_MAX_DEPTH},
        {"name, team, project, model, serial", NAME_MAX_BYTES},
        {"email address", EMAIL_MAX_BYTES},
        {"reason, path", REASON_MAX_BYTES},
        {"certificate request", CSR_MAX_BYTES},
        {"filter", FILTER_MAX_BYTES},
        {"terms in a filter", FILTER_MAX_TERMS},
        {"rows in a page, or in one change", PAGE_MAX_ROWS},
        {"named hosts of a sandbox", EGRESS_MOST_HOSTS},
        {"folders of a container", FOLDERS_MOST},
        {"requests a minute from one address, to routes that need no certificate",
         default_of("anonymous_rate")},
        {"reply from a portal, an identity provider or Google", HTTP_REPLY_MAX_BYTES},
        {"event in a stream", TAIL_MOST_UNREAD_BYTES},
        {"key, certificate, config or context file", FILE_MAX_BYTES},
        {"row of a table, line of an export, or JSON object", INPUT_RECORD_MAX_BYTES},
        {"lines down to a table's header", HEADER_WITHIN_LINES},
        {"bytes down to a table's header", HEADER_WITHIN_BYTES},
        {"gzip file's unpacked size, in times its packed size", INPUT_MOST_RATIO},
        {"unpacked size up to which any ratio passes", INPUT_FREE_UNPACKED_BYTES},
        {"unpacked size of gzip from a pipe", INPUT_MOST_PIPED_UNPACKED_BYTES},
        {"people in a directory file", DIRECTORY_MOST_PEOPLE},
        {"field of a person", DIRECTORY_FIELD_MAX_BYTES},
        {"text in a bill", BILL_TEXT_MAX_BYTES},
        {"combinations of account, month and currency in one import", BILL_MOST_SPANS},
        {"whole digits of an amount in a bill",
         (int64_t)strcspn(decimal_exact(LARGEST_CHARGE - 1).text, ".")},
        {"line of a request", REQUEST_LINE_MAX_BYTES},
        {"headers of a request", REQUEST_MOST_HEADERS},
        {"batch of telemetry, packed or not", TELEMETRY_MAX_BYTES},
        {"open connections", PROXY_MOST_CLIENTS},
        {"paste", PASTE_MAX_BYTES},
    };
    AUTO_STRLIST struct strlist page = documented();
    assert_int_equal(page.count, COUNT(limits));
    for (size_t i = 0; i < page.count; i++)
        assert_made(xasprintf("%s = %lld", limits[i].what, (long long)limits[i].figure),
                    page.items[i]);
}

/* The head, then the format with each number from 1 to `count`, then the tail. */
static char *repeated(const char *head, const char *format, int count, const char *tail)
{
    struct buf text = {0};
    buf_add(&text, head);
    for (int i = 1; i <= count; i++)
        buf_printf(&text, format, i);
    buf_add(&text, tail);
    return buf_take(&text);
}

/* Frees the text, and returns the cause of the error or "ok". */
static char *read_bill(char *text)
{
    AUTO_ERROR struct error err = {0};
    AUTO_STRLIST struct strlist warnings = {0};
    AUTO_FREE char *path = path_join(test_folder(), "bill");
    assert_done(file_write(path, text, FILE_PRIVATE, &err), &err);
    free(text);
    struct upload *upload = upload_new();
    struct bill *bill = bill_open(path, &(struct bill_hints){.month = 679, .currency = "USD"},
                                  upload, &warnings, &err);
    while (bill && bill_next(bill, &err) == RECORD_READ)
        continue;
    bill_close(bill);
    upload_free(upload);
    return xstrdup(err.code ? err.cause + strlen(path) : "ok");
}

static void a_row_or_object_may_fill_its_limit_and_no_more(UNUSED void **state)
{
    static const char row[] = "cost,project,note\n1,p,%0*d\n";
    static const char object[] = "{\"cost\":\"1\",\"note\":\"%0*d\"}";
    const int in_row = INPUT_RECORD_MAX_BYTES - (int)strlen("1,p,\n");
    const int in_object = INPUT_RECORD_MAX_BYTES - (int)(strlen(object) - strlen("%0*d"));
    assert_made(read_bill(xasprintf(row, in_row, 0)), "ok");
    assert_made(read_bill(xasprintf(row, in_row + 1, 0)), ", line 2: the row is longer than 1 MiB");
    assert_made(read_bill(xasprintf(object, in_object, 0)), "ok");
    assert_made(read_bill(xasprintf(object, in_object + 1, 0)),
                ", line 1: the object is larger than 1 MiB");
}

static void a_header_is_sought_only_so_far(UNUSED void **state)
{
    assert_made(read_bill(repeated("", "title %d\n", 99, "cost,project\n1,p\n")), "ok");
    assert_made(read_bill(repeated("", "title %d\n", 100, "cost,project\n1,p\n")),
                " has no header row with columns that are known");
}

static void an_import_has_no_more_accounts_than_its_summary_can_name(UNUSED void **state)
{
    static const char head[] = "cost,project,billing_account_id\n";
    assert_made(read_bill(repeated(head, "1,p,%d\n", BILL_MOST_SPANS, "")), "ok");
    assert_made(read_bill(repeated(head, "1,p,%d\n", BILL_MOST_SPANS + 1, "")),
                ", line 1002: the import has more than 1000 combinations of account, month and "
                "currency");
}

/* Frees the text. */
static bool proxy_takes(char *head)
{
    AUTO_ERROR struct error err = {0};
    AUTO_FD int sandbox = -1, proxy = -1;
    assert_done(fd_make_pair(SOCK_STREAM, &sandbox, &proxy, &err), &err);
    assert_int_equal(send(sandbox, head, strlen(head), 0), strlen(head));
    free(head);
    AUTO_REQUEST struct request request = {.fd = proxy};
    return request_read_head(&request);
}

static void the_head_of_a_request_to_the_proxy_is_bounded(UNUSED void **state)
{
    static const char start[] = "CONNECT a.test HTTP/1.1\n";
    assert_true(proxy_takes(repeated(start, "H%d: x\n", REQUEST_MOST_HEADERS, "\n")));
    assert_false(proxy_takes(repeated(start, "H%d: x\n", REQUEST_MOST_HEADERS + 1, "\n")));
    assert_true(proxy_takes(xasprintf("%sH:%0*d\n\n", start, REQUEST_LINE_MAX_BYTES - 2, 0)));
    assert_false(proxy_takes(xasprintf("%sH:%0*d\n\n", start, REQUEST_LINE_MAX_BYTES - 2 + 1, 0)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_page_has_the_figures_of_the_code),
        cmocka_unit_test(a_row_or_object_may_fill_its_limit_and_no_more),
        cmocka_unit_test(a_header_is_sought_only_so_far),
        cmocka_unit_test(an_import_has_no_more_accounts_than_its_summary_can_name),
        cmocka_unit_test(the_head_of_a_request_to_the_proxy_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
