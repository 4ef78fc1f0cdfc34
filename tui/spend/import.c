/* Reading bills and sending them up, a slice at a time so that the console goes on answering. */
#include "base/file.h"
#include "base/text.h"
#include "import/bills/bill.h"
#include "tui/spend/spend.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SLICE_TIME INT64_C(10)
#define PIECE_TIMEOUT (30 * SECOND)

enum {
    ROWS_BETWEEN_LOOKS = 64, /* at the clock */
    NAME_COLUMNS = 48,
};

static const char *const marks[] = {"point", "comma", NULL};
static const char *const orders[] = {"day-first", "month-first", NULL};

const struct option_spec option_currency = {"currency", .value = "CODE",
                                            .help = "such as EUR, where nothing else says"};
static const struct option_spec option_decimal = {"decimal", .value = "MARK",
                                                  .help = "point or comma, for a number like 1,234",
                                                  .choices = marks};
static const struct option_spec option_dates = {
    "dates", .value = "ORDER", .help = "day-first or month-first, for a date like 03/04/2026",
    .choices = orders};

struct importing {
    struct bill_hints hints;
    struct upload *upload;
    struct strlist warnings;
    char *id;
    size_t files_done;
    struct bill *bill;
    struct period shared; /* that the files so far span */
    int64_t rows;
};

static void release(void *state)
{
    struct importing *importing = state;
    bill_close(importing->bill);
    upload_free(importing->upload);
    strlist_free(&importing->warnings);
    free(importing->id);
    free(importing);
}

static void post(struct invocation *invocation, const char *step, json_t *body,
                 void (*replied)(struct invocation *invocation, json_t *body))
{
    const struct importing *importing = invocation->state;
    AUTO_FREE char *path = api_path("spend/imports", importing->id, step);
    invocation_send(invocation,
                    (struct api_request){path, body, API_CHANGES_ONCE, .timeout = PIECE_TIMEOUT},
                    replied);
    json_decref(body);
}

static void end_file(struct importing *importing)
{
    const struct period period = bill_shared_period(importing->bill);
    struct period *shared = &importing->shared;
    const char *warning =
        "the files overlap in time. They are taken as parts of one export, with "
        "all their rows; if they repeat rows, undo this and import one at a time.";
    if (period.start < shared->end && period.end > shared->start &&
        !strlist_has(&importing->warnings, warning))
        strlist_add(&importing->warnings, warning);
    if (period.end)
        *shared = (struct period){shared->end ? LESSER(shared->start, period.start) : period.start,
                                  GREATER(shared->end, period.end)};
    bill_close(importing->bill);
    importing->bill = NULL;
    importing->files_done++;
}

static bool read_some(struct importing *importing, const struct strlist *files, struct error *err)
{
    const int64_t deadline = clock_steady() + SLICE_TIME;
    while (importing->files_done < files->count && !upload_is_full(importing->upload)) {
        if (!importing->bill &&
            !(importing->bill = bill_open(files->items[importing->files_done], &importing->hints,
                                          importing->upload, &importing->warnings, err)))
            return false;
        const enum next_record next = bill_next(importing->bill, err);
        if (next == RECORD_FAILED)
            return false;
        if (next == RECORD_END)
            end_file(importing);
        else if (++importing->rows % ROWS_BETWEEN_LOOKS == 0 && clock_steady() >= deadline)
            break;
    }
    return true;
}

static void report_reading(struct invocation *invocation)
{
    const struct importing *importing = invocation->state;
    const struct input *input = importing->bill ? bill_input(importing->bill) : NULL;
    const int64_t own =
        input && input_size(input) ? 100 * input_position(input) / input_size(input) : 0;
    const int64_t percent =
        (100 * (int64_t)importing->files_done + own) / (int64_t)invocation->arguments.words.count;
    AUTO_FREE char *rows = text_count(importing->rows);
    AUTO_FREE char *doing = xasprintf("read %s rows", rows);
    show_progress(invocation, doing, input && !input_size(input) ? -1 : (int)percent);
}

static void on_closed(struct invocation *invocation, UNUSED json_t *reply)
{
    const struct importing *importing = invocation->state;
    settle_import(invocation, importing->id, json_from_texts(&importing->warnings));
}

static void go_on(struct invocation *invocation);

static void on_staged(struct invocation *invocation, UNUSED json_t *reply)
{
    go_on(invocation);
}

static void on_opened(struct invocation *invocation, json_t *reply)
{
    struct importing *importing = invocation->state;
    importing->id = xstrdup(json_text(reply, "id"));
    go_on(invocation);
}

static void go_on(struct invocation *invocation)
{
    struct importing *importing = invocation->state;
    const struct strlist *files = &invocation->arguments.words;
    AUTO_ERROR struct error err = {0};
    if (!read_some(importing, files, &err)) {
        error_set_next(&err, "%s%sNothing was imported.", err.next ? err.next : "",
                       err.next ? "\n" : "");
        invocation_finish(invocation, &err);
        return;
    }
    report_reading(invocation);
    const bool all_read = importing->files_done == files->count;
    json_t *piece =
        all_read || upload_is_full(importing->upload) ? upload_take_piece(importing->upload) : NULL;
    if (piece)
        post(invocation, "/pieces", piece, on_staged);
    else if (all_read)
        post(invocation, "/close", upload_summary(importing->upload), on_closed);
    else
        invocation_later(invocation, 0, go_on);
}

/* Reads the option as a bit set: its first choice is 1, and its second 2. */
static bool read_choice(const struct invocation *invocation, const struct option_spec *option,
                        unsigned *chosen, struct error *err)
{
    const char *given = invocation_option(invocation, option);
    *chosen = text_equal(given, option->choices[0])   ? 1
              : text_equal(given, option->choices[1]) ? 2
                                                      : 0;
    if (!given || *chosen)
        return true;
    error_set(err, ERROR_USAGE, "--%s cannot be \"%s\"", option->name, given);
    return advise(err, "It can be %s or %s.", option->choices[0], option->choices[1]);
}

static bool read_hints(const struct invocation *invocation, struct bill_hints *hints,
                       struct error *err)
{
    const char *month = invocation_option(invocation, &option_month);
    *hints = (struct bill_hints){MONTH_OF_PART,
                                 .currency = invocation_option(invocation, &option_currency)};
    if (month && !month_parse(month, &hints->month)) {
        error_set(err, ERROR_USAGE, "\"%s\" is not a month", month);
        return advise(err, "Write it like 2026-03.");
    }
    return read_choice(invocation, &option_decimal, &hints->notation.marks, err) &&
           read_choice(invocation, &option_dates, &hints->notation.orders, err);
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return text_equal(a, b) || (stat(a, &first) == 0 && stat(b, &second) == 0 &&
                                first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

static bool check_files(const struct invocation *invocation, json_t *names, struct error *err)
{
    const struct strlist *files = &invocation->arguments.words;
    for (size_t i = 0; i < files->count; i++) {
        const char *path = files->items[i];
        if (invocation->reporter->owns_terminal && !file_is_ordinary(path)) {
            error_set(err, ERROR_USAGE, "%s is not a file", path);
            return advise(err, "Check its name. From a pipe, import on the command line.");
        }
        for (size_t j = 0; j < i; j++) {
            if (is_same_file(path, files->items[j])) {
                error_set(err, ERROR_USAGE, "%s is named twice, and would count twice", path);
                return advise(err, "Name each file once.");
            }
        }
        const char *slash = strrchr(path, '/');
        AUTO_FREE char *name = text_fit(slash ? slash + 1 : path, NAME_COLUMNS);
        json_array_append_new(names, json_from_text(name));
    }
    return true;
}

static void run_spend_import(struct invocation *invocation)
{
    struct importing *importing = invocation_new_state(invocation, sizeof *importing, release);
    AUTO_ERROR struct error err = {0};
    AUTO_JSON json_t *body = json_pack("{s[]sb}", "files", "dry_run",
                                       invocation_option(invocation, &option_dry_run) != NULL);
    if (!read_hints(invocation, &importing->hints, &err) ||
        !check_files(invocation, json_object_get(body, "files"), &err)) {
        invocation_finish(invocation, &err);
        return;
    }
    importing->upload = upload_new();
    invocation_send(invocation,
                    (struct api_request){"/v1/spend/imports", body, .effect = API_CHANGES_ONCE},
                    on_opened);
}

const struct command spend_import_command = {
    "spend import",
    "FILE...",
    "read Google Cloud or FOCUS bills; - is standard input",
    run_spend_import,
    TAKES_MANY,
    NULL,
    PERMIT_IMPORT_SPEND,
    COMMAND_CHANGES,
    .options =
        OPTIONS(&option_dry_run, &option_month, &option_currency, &option_decimal, &option_dates)};
