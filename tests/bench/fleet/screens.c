/* The console beside fzf: starting, answering keys, and doing nothing. */
#include "base/file.h"
#include "tests/bench/fleet/results.h"
#include "tests/bench/fleet/stage.h"
#include "tests/support/net/relay.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

#define IDLE_SPAN (20 * SECOND)
#define FRAME 16.0

enum {
    STARTS = 15,
    KEYS = 200,
    ROUND_TRIP = 150,
    FAR_KEYS = 20,
    UP_TO_THE_SERIAL = 125, /* bytes of a row; its ages change by themselves */
};

struct starts {
    double first_rows[STARTS];
    double one_row[STARTS];
    double memory[STARTS];
};

/* What a program shows with its first rows, once it has them all, and once it has only one. */
struct course {
    struct seat seat;
    const char *first, *loaded, *keys, *found;
};

static void run_course(const struct course *course, struct starts *starts, size_t run)
{
    const double began = timing_now();
    AUTO_TERMINAL struct terminal *terminal = terminal_start(course->seat);
    terminal_wait_for(terminal, course->first);
    starts->first_rows[run] = timing_now() - began;
    terminal_wait_for(terminal, course->loaded);
    starts->one_row[run] = stage_time_keys(terminal, course->keys, course->found);
    starts->memory[run] = peak_memory(terminal_pid(terminal));
}

void measure_start(struct stage *stage)
{
    struct site *site = stage->site;
    const char *all = site_text(site, "/%lld", (long long)stage->size.devices + 1);
    const struct course courses[] = {
        {{NULL, WORDS("-c", "exec fzf --exact <\"$0\" 2>&1", stage->rows_file), WIDE, TALL,
          .program = "/bin/sh"},
         "@example.com   ",
         all,
         "maria-mbp",
         site_text(site, " 1%s", all)},
        {{site->admin, NULL, WIDE, .rows = TALL},
         "Laptops in use",
         "▇",
         "/maria-mbp",
         " 1 laptop\n"},
        {{site->admin, WORDS("--screen", "devices"), WIDE, .rows = TALL},
         "   active  ",
         "0 devices",
         "/maria-mbp",
         " 1 of "},
    };
    struct starts starts[COUNT(courses)];
    for (size_t run = 0; run < STARTS; run++)
        for (size_t i = 0; i < COUNT(courses); i++)
            run_course(&courses[i], &starts[i], run);

    const double first = timing_rank(starts[0].first_rows, STARTS, 50);
    const double one = timing_rank(starts[0].one_row, STARTS, 50);
    stage->fzf_memory = timing_rank(starts[0].memory, STARTS, 50);
    result_compare("start to the overview", timing_rank(starts[1].first_rows, STARTS, 50), "fzf",
                   first, " ms", AT_MOST, 1);
    result_compare("start to the first laptops", timing_rank(starts[2].first_rows, STARTS, 50),
                   "fzf", first, " ms", AT_MOST, 1);
    result_compare("keys to the one row, by search", timing_rank(starts[1].one_row, STARTS, 50),
                   "fzf", one, " ms", AT_MOST, 1);
    result_compare("keys to the one row, by filter", timing_rank(starts[2].one_row, STARTS, 50),
                   "fzf", one, " ms", AT_MOST, 1);
}

static double time_step(struct terminal *console)
{
    AUTO_FREE char *before = xstrndup(terminal_selected_row(console), UP_TO_THE_SERIAL);
    const double began = timing_now();
    terminal_type(console, "j");
    WATCH_UNTIL(console, *terminal_selected_row(console) &&
                             strncmp(terminal_selected_row(console), before, strlen(before)) != 0);
    return timing_now() - began;
}

/* The text is typed whole, over the one before, so that just one filter is timed. */
static double time_filter(struct terminal *console, struct site *site, const json_t *laptop)
{
    const double began = timing_now();
    const char *serial = json_text(laptop, "serial");
    terminal_type(console, site_text(site, CTRL_U "%s", serial));
    WATCH_UNTIL(console, strstr(terminal_selected_row(console), serial) &&
                             terminal_shows(console, " 1 of "));
    return timing_now() - began;
}

static const json_t *some_laptops(struct site *site, int count)
{
    return json_object_get(call_get(site->admin, "/v1/devices?sort=-enrolled&limit=%d", count),
                           "rows");
}

void measure_keys(struct stage *stage)
{
    struct site *site = stage->site;
    const json_t *laptops = some_laptops(site, KEYS);
    AUTO_TERMINAL struct terminal *console = stage_console(site->admin, "devices");
    double times[KEYS];
    for (size_t i = 0; i < KEYS; i++)
        times[i] = time_step(console);
    result_add("scrolling, p99", timing_rank(times, KEYS, 99), " ms", AT_MOST, FRAME);

    console_press(console, "/", "Enter keep");
    for (size_t i = 0; i < KEYS; i++)
        times[i] = time_filter(console, site, json_array_get(laptops, i));
    result_add("a selective filter, p99", timing_rank(times, KEYS, 99), " ms", AT_MOST, FRAME);

    for (size_t i = 0; i < KEYS; i++) {
        const int length = (int)i % 10 + 1;
        const char *serial = json_text(json_array_get(laptops, i / 10), "serial");
        times[i] = stage_time_keys(
            console, site_text(site, "%s%c", length == 1 ? CTRL_U : "", serial[length - 1]),
            site_text(site, " /%.*s ", length, serial));
    }
    result_add("key echo, p99", timing_rank(times, KEYS, 99), " ms", AT_MOST, FRAME);
}

static double busy_milliseconds(pid_t pid)
{
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *path = xasprintf("/proc/%d/schedstat", (int)pid);
    AUTO_FREE char *text = file_read(path, &err);
    assert_done(text != NULL, &err);
    return text ? strtod(text, NULL) / 1e6 : 0;
}

void measure_idling(struct stage *stage)
{
    AUTO_TERMINAL struct terminal *console = stage_console(stage->site->admin, "overview");
    terminal_wait_for(console, "▇");
    const double busy = busy_milliseconds(terminal_pid(console));
    const size_t bytes = strlen(terminal_bytes(console));
    const int64_t began = clock_steady();
    WATCH_UNTIL(console, clock_steady() - began >= IDLE_SPAN);
    result_add("idle console, of a core",
               (busy_milliseconds(terminal_pid(console)) - busy) * 100 / IDLE_SPAN, "%", AT_MOST,
               0.2);
    result_add("idle console, to the terminal",
               (double)(strlen(terminal_bytes(console)) - bytes) * SECOND / IDLE_SPAN, " B/s",
               AT_MOST, 200);
}

void measure_distance(struct stage *stage)
{
    struct site *site = stage->site;
    const json_t *laptops = some_laptops(site, FAR_KEYS);
    struct relay *relay = relay_start(site->port);
    relay_delay(relay, ROUND_TRIP / 2);
    AUTO_TERMINAL struct terminal *console =
        stage_console(site_caller_via(site->admin, relay_url(relay)), "devices");
    double times[KEYS];
    for (size_t i = 0; i < KEYS; i++) {
        times[i] = time_step(console);
        poll(NULL, 0, 30); /* as fast as a held key repeats */
    }
    result_add("150 ms away: scrolling, p99", timing_rank(times, KEYS, 99), " ms", AT_MOST, FRAME);
    console_press(console, "/", "Enter keep");
    for (size_t i = 0; i < FAR_KEYS; i++)
        times[i] = time_filter(console, site, json_array_get(laptops, i));
    result_add("150 ms away: a filter, median", timing_rank(times, FAR_KEYS, 50), " ms", AT_MOST,
               ROUND_TRIP + 2 * FRAME);
    relay_stop(relay);
}
