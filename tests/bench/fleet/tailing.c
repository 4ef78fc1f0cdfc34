/* Events on their way to the screen: one at a time beside lnav, and then a flood. */
#include "tests/bench/fleet/results.h"
#include "tests/bench/fleet/stage.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EVENTS = 30,
    BACKLOG_LINES = 10000,
    BATCH = 200,
    SENDERS = 6,
    MOST_KEYS = 100000,
};

static void append_line(const char *path, const char *text)
{
    FILE *log = fopen(path, "a");
    assert_non_null(log);
    fprintf(log, "%s portal INFO user.added %s\n", clock_rfc3339_ms(clock_now()).text, text);
    fclose(log);
}

/* Not in step with any program's polling. */
static void rest(size_t round)
{
    poll(NULL, 0, 100 + (int)(round * 37 % 200));
}

void measure_event_delay(struct stage *stage)
{
    struct site *site = stage->site;
    const char *log = site_path(site, "events.log");
    for (int i = 0; i < BACKLOG_LINES; i++)
        append_line(log, "earlier@example.com");
    double theirs[EVENTS];
    double ours[EVENTS];
    AUTO_TERMINAL struct terminal *lnav = terminal_start((struct seat){
        NULL, WORDS("-c", "exec lnav \"$0\"", log), WIDE, TALL, .program = "/bin/sh"});
    terminal_wait_for(lnav, "earlier@example.com");
    for (size_t i = 0; i < EVENTS; i++) {
        const char *email = site_text(site, "new-%02zu@example.com", i);
        rest(i);
        const double began = timing_now();
        append_line(log, email);
        terminal_wait_for(lnav, email);
        theirs[i] = timing_now() - began;
    }
    terminal_hang_up(lnav);

    /* Timed from before the request that makes the event, so with its commit. */
    AUTO_TERMINAL struct terminal *console = stage_console(site->admin, "audit");
    for (size_t i = 0; i < EVENTS; i++) {
        const char *email = site_text(site, "new-%02zu@example.com", i);
        rest(i);
        const double began = timing_now();
        seed_user(site, email, NULL, NULL);
        terminal_wait_for(console, email);
        ours[i] = timing_now() - began;
    }
    result_compare("event to screen", timing_rank(ours, EVENTS, 50), "lnav",
                   timing_rank(theirs, EVENTS, 50), " ms", AT_MOST, 0.1);
}

struct flood {
    const struct caller *admin;
    int64_t sent, answered, wanted; /* batches */
};

static json_t *model_calls(int64_t batch)
{
    json_t *calls = json_array();
    for (int64_t i = batch * BATCH; i < (batch + 1) * BATCH; i++)
        json_array_append_new(
            calls,
            json_pack("{sosososssssssssi}", "id",
                      json_sprintf("%016llx%016llx", (unsigned long long)i * 0x9e3779b97f4a7c15ULL,
                                   (unsigned long long)i),
                      "time", json_from_time(clock_now()), "project",
                      json_sprintf("sandbox-%d", (int)(i % 1000)), "location", "eu", "model",
                      "claude-sonnet-5", "method", "StreamRawPredict", "caller",
                      "sandbox-vm@example.com", "status", 0));
    return json_pack("{so}", "calls", calls);
}

/* Records calls to models, as fast as the portal takes them. */
static void send_batch(void *context, json_t *reply, const struct error *err)
{
    struct flood *flood = context;
    assert_null(err);
    flood->answered += reply != NULL;
    if (flood->sent == flood->wanted)
        return;
    AUTO_JSON json_t *body = model_calls(flood->sent++);
    api_send(flood->admin->api,
             &(struct api_request){"/v1/model-calls", body, .timeout = WAIT_TIMEOUT,
                                   .done = send_batch, .context = flood});
}

static int64_t last_seq(struct site *site)
{
    return call_count(site->admin, "events", "");
}

/* False unless the file has exactly the events after `from`, in order, up to `to`. */
static bool has_every_event(const char *path, int64_t from, int64_t to)
{
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    char *line = NULL;
    size_t size = 0;
    while (from < to && getline(&line, &size, file) > 0 &&
           strtoll(line + strlen("{\"seq\":"), NULL, 10) == from + 1)
        from++;
    free(line);
    fclose(file);
    return from == to;
}

void measure_flood(struct stage *stage)
{
    struct site *site = stage->site;
    const int64_t first = last_seq(site);
    const char *copy = site_path(site, "tail.jsonl");
    AUTO_FREE char *program = process_path("sandbox-admin");
    AUTO_PROCESS struct process tail = admin_start(
        site->admin, WORDS("sh", "-c", "exec \"$0\" audit tail -o json --after \"$1\" >\"$2\"",
                           program, site_text(site, "%lld", (long long)first), copy));
    AUTO_TERMINAL struct terminal *console = stage_console(site->admin, "audit");
    struct flood flood = {site->admin, .wanted = stage->size.events / 10 / BATCH};

    double *keys = xcalloc(MOST_KEYS, sizeof *keys);
    size_t count = 0;
    double early_memory = 0;
    struct timer tick = {0};
    const double began = timing_now();
    for (int i = 0; i < SENDERS; i++)
        send_batch(&flood, NULL, NULL);
    while (flood.answered < flood.wanted) {
        keys[count % MOST_KEYS] = stage_time_keys(console, count % 2 ? BACKSPACE : ":",
                                                  count % 2 ? "q quit" : "help  quit");
        count++;
        if (flood.answered <= flood.wanted / 10)
            early_memory = peak_memory(terminal_pid(console));
        timer_start(site->loop, &tick, 30);
        while (timer_running(&tick))
            loop_turn(site->loop);
    }
    const int64_t last = last_seq(site);
    result_add("flood", (double)(last - first) * SECOND / (timing_now() - began), " events/s",
               AT_LEAST, 10000);
    result_add("flood: key echo, p99", timing_rank(keys, LESSER(count, MOST_KEYS), 99), " ms",
               NO_TARGET, 0);
    free(keys);
    WAIT_UNTIL(has_every_event(copy, first, last));
    assert_false(process_has_ended(&tail));
    terminal_wait_for(console, site_text(site, " %lld  ", (long long)last));

    const double memory = peak_memory(terminal_pid(console));
    result_compare("console memory after the flood", memory, "fzf", stage->fzf_memory, " MiB",
                   AT_MOST, 1);
    result_add("its growth after the first tenth", memory - early_memory, " MiB", NO_TARGET, 0);
}
