#include "api/auth/sign_in.h"

#include "api/auth/loopback.h"
#include "api/model/enrollment.h"
#include "base/clock.h"
#include "base/crypto/secret.h"
#include "base/file.h"
#include "base/net/page.h"
#include "base/shell.h"
#include "base/text.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

json_t *enrolling_start(struct enrolling *enrolling, json_t *body, struct error *err)
{
    /* Checked first, so that no invite or sign-in is spent on a certificate that cannot be saved.
     */
    if (!folder_create(enrolling->folder, err))
        return NULL;
    enrolling->key = key_generate();
    enrolling->secret = secret_token();
    AUTO_FREE char *csr = csr_create(enrolling->key);
    json_set_text(body, "csr", csr);
    json_set_text(body, "secret_hash", secret_hash(enrolling->secret).text);
    json_set_text(body, "clock", clock_rfc3339_ms(clock_now()).text);
    json_t *attempt = api_call_once(enrolling->identity,
                                    (struct api_request){"/v1/enrollments", .body = body}, err);
    enrolling->reference = xstrdup(json_text(attempt, "reference"));
    return attempt;
}

json_t *enrolling_collect(const struct enrolling *enrolling, const char *code, struct error *err)
{
    AUTO_FREE char *path = api_path("enrollments", enrolling->reference, "/finish");
    AUTO_JSON json_t *proof = json_pack("{ssss}", "secret", enrolling->secret, "code", code);
    return api_call_once(enrolling->identity,
                         (struct api_request){path, proof, .effect = API_CHANGES}, err);
}

void enrolling_free(struct enrolling *enrolling)
{
    key_release(&enrolling->key);
    string_wipe(&enrolling->secret);
    string_release(&enrolling->reference);
}

/* By custom $BROWSER lists commands between colons, in which %s stands for the address. */
static void add_words(struct strlist *argv, const char *command, const char *url)
{
    AUTO_STRLIST struct strlist words = shell_split(command).words;
    for (size_t i = 0; i < words.count; i++)
        strlist_add(argv, text_equal(words.items[i], "%s") ? url : words.items[i]);
    if (argv->count && !strlist_has(argv, url))
        strlist_add(argv, url);
}

/* In a session of its own, so that Ctrl-C here does not close the person's browser. */
static _Noreturn void become_browser(const struct strlist *commands, const char *url)
{
    const int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; nowhere >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(nowhere, fd);
    setsid();
    signal(SIGPIPE, SIG_DFL);
    for (size_t i = 0; i < commands->count; i++) {
        AUTO_STRLIST struct strlist argv = {0};
        add_words(&argv, commands->items[i], url);
        if (argv.count)
            execvp(argv.items[0], argv.items);
    }
    _exit(EXIT_FAILURE);
}

/* Starts $BROWSER, or else the system's opener, on an https address, and does not wait for it.
 * Whether a browser came up cannot be known, so print the address as well. */
static void browser_open(const char *url)
{
    /* An opener would as readily run a file or take an option. */
    if (!text_starts_with(url, "https://"))
        return;
    struct utsname machine = {0};
    uname(&machine);
    const char *opener = text_equal(machine.sysname, "Darwin") ? "open" : "xdg-open";
    const char *chosen = getenv("BROWSER");
    AUTO_STRLIST struct strlist commands = {0};
    strlist_split(&commands, chosen && *chosen ? chosen : opener, ":");

    /* A grandchild, since a browser outlives this program and nobody waits for it. */
    const pid_t child = fork();
    if (child == 0 && fork() == 0)
        become_browser(&commands, url);
    if (child == 0)
        _exit(EXIT_SUCCESS);
    if (child > 0)
        waitpid(child, NULL, 0);
}

#define FIRST_PAUSE (SECOND / 4)
#define LONGEST_PAUSE (2 * SECOND)
#define GRACE (5 * SECOND) /* past the attempt's end, for the portal to say so itself */
#define ASK_FOR_APPROVAL                                                                           \
    "A laptop was revoked or held, so this enrollment needs approval. Call your security team "    \
    "and read them the reference."

enum {
    REFRESH_SECONDS = 2
};

struct sign_in {
    struct enrolling *enrolling;
    const struct sign_in_plan *plan;
    struct loop *loop;
    struct api *api;
    struct loopback *loopback;
    enum enrollment_step step;
    bool pending;
    int64_t deadline;      /* these two are on the steady clock */
    int64_t browser_until; /* by when a page that refreshes itself will have come back */
    int64_t pause;
};

static void sign_in_free(struct sign_in *sign_in)
{
    loopback_close(sign_in->loopback);
    api_free(sign_in->api);
    loop_free(sign_in->loop);
}

static void print_progress(const struct sign_in *sign_in, const char *label, const char *value)
{
    AUTO_FREE char *safe = text_safe(value);
    fprintf(sign_in->plan->progress, "%-12s %s\n", label, safe);
}

/* Serves the port for that long, or until the browser asks for a page. */
static void wait_for_browser(struct sign_in *sign_in, int64_t span)
{
    struct timer timer = {0};
    timer_start(sign_in->loop, &timer, span);
    while (timer_running(&timer) && !loopback_has_browser(sign_in->loopback))
        loop_turn(sign_in->loop);
    timer_stop(&timer);
}

static void show(const struct sign_in *sign_in, struct page page)
{
    page.reference = sign_in->enrolling->reference;
    page.step = enrollment_step_words(sign_in->step);
    AUTO_FREE char *html = page_render(&page);
    loopback_show(sign_in->loopback, html);
}

static void show_waiting(struct sign_in *sign_in)
{
    if (!loopback_has_browser(sign_in->loopback))
        return;
    show(sign_in,
         (struct page){sign_in->pending ? "Waiting for approval" : "Waiting for the portal",
                       sign_in->pending ? ASK_FOR_APPROVAL : "It has not answered yet.",
                       "Leave the terminal open. This page updates by itself.",
                       .refresh_seconds = REFRESH_SECONDS});
    sign_in->browser_until = clock_steady() + REFRESH_SECONDS * SECOND + LONGEST_PAUSE;
}

static void show_outcome(struct sign_in *sign_in, const json_t *result, const struct error *err)
{
    wait_for_browser(sign_in, sign_in->browser_until - clock_steady());
    if (result) {
        AUTO_FREE char *text = sign_in->plan->sentence(result);
        sign_in->step = STEP_ENROLLED;
        show(sign_in, (struct page){sign_in->plan->title, text, .next = "You can close this tab."});
        return;
    }
    AUTO_FREE char *html =
        page_of_error(err, sign_in->enrolling->reference, enrollment_step_words(sign_in->step));
    loopback_show(sign_in->loopback, html);
}

/* Takes in what the portal says of the attempt. False if it is over. */
static bool follow(struct sign_in *sign_in, const json_t *standing, struct error *err)
{
    const enum enrollment_status status = enrollment_status_named(json_text(standing, "status"));
    const enum enrollment_step step = enrollment_step_named(json_text(standing, "step"));
    if (step != sign_in->step) {
        print_progress(sign_in, "Step", enrollment_step_words(step));
        if (step == STEP_APPROVAL)
            fputs(ASK_FOR_APPROVAL "\n", sign_in->plan->progress);
        fflush(sign_in->plan->progress);
        sign_in->pause = FIRST_PAUSE;
    }
    sign_in->step = step;
    sign_in->pending = status == ENROLLMENT_PENDING;

    /* By the portal's clock alone, since this laptop's may be wrong. */
    const int64_t left = json_time(standing, "expires") - json_time(standing, "portal_time");
    sign_in->deadline = clock_steady() + left + GRACE;
    if (status == ENROLLMENT_OPEN || status == ENROLLMENT_PENDING)
        return true;
    error_set(err, ERROR_ENROLLMENT, "enrollment %s %s: %s", sign_in->enrolling->reference,
              status == ENROLLMENT_TIMED_OUT ? "timed out" : "failed",
              json_text(standing, "reason"));
    return advise(err, "Run the command again, or give your helpdesk the reference.");
}

static json_t *ask(struct sign_in *sign_in, struct error *err)
{
    const char *code = loopback_code(sign_in->loopback);
    if (code && !sign_in->pending)
        return sign_in->plan->collect(sign_in->enrolling, code, sign_in->plan->context, err);
    AUTO_FREE char *path = api_path("enrollments", sign_in->enrolling->reference, "/status");
    AUTO_JSON json_t *body = json_pack("{ss}", "secret", sign_in->enrolling->secret);
    return api_wait(sign_in->api, (struct api_request){path, .body = body}, err);
}

/* A portal that is briefly unreachable or busy does not end the attempt. */
static bool may_ask_again(const struct sign_in *sign_in, struct error *err)
{
    if (err->code != ERROR_UNREACHABLE && err->code != ERROR_RATE_LIMITED)
        return false;
    if (clock_steady() >= sign_in->deadline) {
        error_prefix(err, "enrollment %s timed out", sign_in->enrolling->reference);
        return false;
    }
    error_clear(err);
    return true;
}

static json_t *see_through(struct sign_in *sign_in, struct error *err)
{
    for (;;) {
        AUTO_JSON json_t *reply = ask(sign_in, err);
        if (reply && !json_object_get(reply, "step"))
            return json_incref(reply);
        const bool was_pending = sign_in->pending;
        if (reply ? !follow(sign_in, reply, err) : !may_ask_again(sign_in, err))
            return NULL;

        /* If the browser arrived during that call, try its code at once. */
        const bool code_is_due = reply && loopback_code(sign_in->loopback) && !sign_in->pending;
        if (code_is_due && (was_pending || loopback_has_browser(sign_in->loopback)))
            continue;
        show_waiting(sign_in);
        wait_for_browser(sign_in, sign_in->pause);
        sign_in->pause = LESSER(2 * sign_in->pause, LONGEST_PAUSE);
    }
}

static void announce(struct sign_in *sign_in, const json_t *attempt)
{
    const bool open_browser = sign_in->plan->open_browser;
    const int64_t left = json_time(attempt, "expires") - json_time(attempt, "portal_time");
    AUTO_FREE char *url = text_safe(json_text(attempt, "url"));
    sign_in->deadline = clock_steady() + left + GRACE;
    loopback_expect(sign_in->loopback, json_text(attempt, "state"));
    fprintf(sign_in->plan->progress,
            "Sign in within %s, in a browser on this laptop%s:\n\n  %s\n\n",
            clock_span_words(left).text, open_browser ? ". If none opens, use this link" : "", url);
    print_progress(sign_in, "Reference", sign_in->enrolling->reference);
    print_progress(sign_in, "Step", enrollment_step_words(STEP_STARTED));
    fflush(sign_in->plan->progress);
    if (open_browser)
        browser_open(url);
}

json_t *sign_in_run(struct enrolling *enrolling, const struct sign_in_plan *plan, struct error *err)
{
    AUTO(sign_in_free) struct sign_in sign_in = {enrolling, plan, loop_new(), .pause = FIRST_PAUSE};
    sign_in.api = api_new(sign_in.loop, enrolling->identity);
    sign_in.loopback = loopback_open(sign_in.loop, err);
    if (!sign_in.loopback)
        return NULL;
    AUTO_JSON json_t *start = json_deep_copy(plan->request);
    json_object_set_new(start, "port", json_integer(loopback_port(sign_in.loopback)));
    AUTO_JSON json_t *attempt = enrolling_start(enrolling, start, err);
    if (!attempt)
        return NULL;
    announce(&sign_in, attempt);
    json_t *result = see_through(&sign_in, err);
    show_outcome(&sign_in, result, err);
    return result;
}
