/* The console from sign-in to exit, around one loop: draw, send what is due, wait. */
#include "api/auth/renewer.h"
#include "base/clock.h"
#include "base/text.h"
#include "tui/console/console.h"
#include "tui/settings.h"
#include "widgets/prompt.h"
#include "widgets/terminal.h"

#include <stdlib.h>

/* A flood of events is drawn at this pace. A key is always drawn at once. */
#define FRAME_INTERVAL (SECOND / 120)
/* The first rows get the connection that is open already, and do not wait for the stream's
 * handshake. */
#define ROWS_HEAD_START (SECOND / 40)

void pager_close(struct pager *pager)
{
    free(pager->title);
    sheet_free(&pager->sheet);
    string_wipe(&pager->to_copy);
    json_decref(pager->offers);
    json_decref(pager->value);
    free(pager->markdown);
    *pager = (struct pager){0};
}

void pager_open(struct pager *pager, const char *title)
{
    pager_close(pager);
    pager->title = xstrdup(title);
}

void console_invalidate(struct console *console, const char *resource)
{
    for (size_t i = 0; i < console->tab_count; i++)
        console->tabs[i]->kind->invalidate(console->tabs[i], resource);
    for (struct view *view = console->view; view->below; view = view->below)
        view->kind->invalidate(view, resource);
}

bool console_lacks_stream(const struct console *console)
{
    const struct link *link = tail_link(console->tail);
    return link->state == LINK_ENDED && link->error.code == ERROR_NOT_SERVED;
}

bool console_is_connected(const struct console *console)
{
    const enum link_state state = tail_link(console->tail)->state;
    return state == LINK_LIVE || state == LINK_CONNECTING || console_lacks_stream(console);
}

bool console_may_run(const struct console *console, const struct command *command)
{
    return !(command->traits & COMMAND_LOCAL) && roles_permit(console->roles, command->permit) &&
           (!command->resource || roles_permit(console->roles, command->resource->permit)) &&
           !(console->options->read_only && (command->traits & COMMAND_CHANGES));
}

static void on_event(void *context, json_t *event)
{
    struct console *console = context;
    console->dirty = true;
    alerts_consider(&console->alerts, event, api_now(console->api));
    json_array_append(console->strip, event);
    if (json_array_size(console->strip) > STRIP_EVENTS)
        json_array_remove(console->strip, 0);
}

static void on_changed(void *context, const char *resource)
{
    console_invalidate(context, resource);
}

static void on_link(void *context, const struct link *link)
{
    struct console *console = context;
    console->dirty = true;
    if (link->state != LINK_LIVE)
        return;
    console_invalidate(console, NULL);
    if (console->pane)
        error_clear(&console->pane->window.poller.error);
}

static void start_tail(struct console *console)
{
    const bool sees_events = roles_permit(console->roles, events_resource.permit);
    tail_stop(console->tail);
    json_array_clear(console->strip);
    console->tail = tail_start(console->api, &(struct tail_request){.backlog = STRIP_EVENTS,
                                                                    .changes_only = !sees_events,
                                                                    .delay = ROWS_HEAD_START,
                                                                    .event = on_event,
                                                                    .changed = on_changed,
                                                                    .link_changed = on_link,
                                                                    .context = console});
}

static void on_key(void *context, struct key key)
{
    struct console *console = context;
    console->drawn_at = 0;
    input_key(console, key);
}

static void on_ended(void *context)
{
    struct console *console = context;
    console->quitting = true;
}

static void handle_pending(struct console *console)
{
    const struct link *link = tail_link(console->tail);
    if (link->state == LINK_ENDED && link->error.code == ERROR_EPOCH_CHANGED) {
        notices_add(&console->notices, NOTICE_SERIOUS, TONE_BAD,
                    "The portal's audit log is not the one that this console was following. It may "
                    "have been restored from a backup: check recent revocations.");
        start_tail(console);
    }
    struct error *marking_error = console->pane ? &console->pane->marking_error : NULL;
    if (marking_error && marking_error->code != ERROR_NONE) {
        notices_add_error(&console->notices, NOTICE_RESULT, "", marking_error);
        error_clear(marking_error);
    }
    const size_t dropped = console->pane ? console->pane->marks_dropped : 0;
    if (dropped) {
        notices_add(&console->notices, NOTICE_RESULT, TONE_QUIET,
                    "The filter changed, so %zu mark%s dropped.", dropped,
                    dropped == 1 ? " was" : "s were");
        console->pane->marks_dropped = 0;
    }
    tasks_sweep(console);
}

/* Saves a redraw when only a heartbeat woke the loop. Every second is drawn anyway.
 */
static bool may_have_changed(const struct console *console)
{
    const struct api *api = console->api;
    return console->drawn_at == 0 || console->dirty || terminal_needs_frame() ||
           api->calls_begun != console->drawn_calls ||
           clock_now() / SECOND != console->drawn_second;
}

static void draw(struct console *console)
{
    console->drawn_second = clock_now() / SECOND;
    console->drawn_calls = console->api->calls_ended;
    console->dirty = false;
    frame_draw(console);
    console->drawn_at = clock_steady();
}

static void run_loop(struct console *console)
{
    struct loop *loop = console->api->loop;
    struct timer next_frame = {0};
    while (!console->quitting) {
        console->dirty |= console->tasks != NULL;
        handle_pending(console);
        const int64_t early = console->drawn_at + FRAME_INTERVAL - clock_steady();
        if ((early <= 0 && may_have_changed(console)) || (console->pane && console->pane->unseen))
            draw(console);
        if (input_resume(console)) {
            console->drawn_at = 0;
            continue;
        }
        console->view->kind->work(console->view);
        timer_start(loop, &next_frame, early > 0 ? early : SECOND - clock_now() % SECOND);
        loop_turn(loop);
    }
    timer_stop(&next_frame);
}

static bool choose_screens(struct console *console, struct error *err)
{
    if (console->roles.bits == 0) {
        error_set(err, ERROR_CERTIFICATE_KIND, "this %s certificate has no role in the console",
                  json_text(console->me, "kind"));
        return advise(err, "Pass an admin certificate with --cert.");
    }
    const struct screen *usual = console_parts.home;
    AUTO_BUF struct buf names = {0};
    for (const struct screen *const *each = screens; *each; each++) {
        if ((*each)->key && roles_permit(console->roles, (*each)->resource->permit)) {
            console->tabs =
                xreallocarray(console->tabs, console->tab_count + 1, sizeof(struct view *));
            console->tabs[console->tab_count++] = view_new(console, *each);
        }
        if ((*each)->start_screen_of == console->roles.bits)
            usual = *each;
        buf_join(&names, ", ", (*each)->title);
    }
    nav_show(console, console_parts.home);
    const char *wanted = console->options->screen;
    const struct screen *screen = wanted ? screen_named(wanted) : usual;
    if (!screen) {
        error_set(err, ERROR_USAGE, "there is no screen \"%s\"", wanted);
        return advise(err, "The screens are: %s.", buf_text(&names));
    }
    if (!roles_require(console->roles, screen->resource->permit, err))
        return false;
    nav_show(console, screen);
    return true;
}

/* Before the screen is taken over, so that a refusal stays readable and has its exit code. */
static bool sign_in(struct console *console, struct error *err)
{
    console->me = api_wait(console->api, (struct api_request){.path = "/v1/whoami"}, err);
    AUTO_ERROR struct error role_of_a_newer_portal = {0};
    roles_from_json(json_object_get(console->me, "roles"), &console->roles,
                    &role_of_a_newer_portal);
    return console->me && choose_screens(console, err);
}

static void on_renewed(void *context, int64_t expires)
{
    struct console *console = context;
    json_object_set_new(console->me, "cert_expires", json_from_time(expires));
}

static void report_renewal(void *context, const char *said, const struct error *err)
{
    struct console *console = context;
    if (err)
        notices_add_error(&console->notices, NOTICE_RESULT, "", err);
    else
        notices_add(&console->notices, NOTICE_RESULT, TONE_QUIET, "%s", said);
}

/* After any renewal, `cert_expires` in console->me is the new date. */
static void console_keep_renewed(struct console *console, struct renewer *renewer)
{
    console->api->renewed = on_renewed;
    console->api->renewed_context = console;
    *renewer = (struct renewer){report_renewal, console, .api = console->api};
    if (!console->options->read_only)
        renewer_start(renewer);
}

static void free_console(struct console *console)
{
    input_drop_held(console);
    if (console->view)
        nav_back_to(console, NULL);
    for (size_t i = 0; i < console->tab_count; i++)
        view_free(console->tabs[i]);
    free(console->tabs);
    click_targets_clear(&console->click_targets);
    pager_close(&console->pager);
    notices_dismiss(&console->notices, NOTICE_SERIOUS);
    alerts_free(&console->alerts);
    tail_stop(console->tail);
    json_decref(console->strip);
    json_decref(console->me);
    api_free(console->api);
}

struct console_options console_options_from(const struct arguments *arguments)
{
    return (struct console_options){
        .screen = arguments_value(arguments, &option_screen),
        .read_only = arguments_value(arguments, &option_read_only) != NULL,
        .ascii = arguments_value(arguments, &option_ascii) != NULL,
        .no_mouse = arguments_value(arguments, &option_no_mouse) != NULL};
}

bool console_run(const struct identity *identity, const struct console_options *options,
                 struct error *err)
{
    struct loop *loop = loop_new();
    struct console console = {options, api_new(loop, identity), .strip = json_array()};
    const struct terminal_listener listener = {on_key, on_ended, &console};
    if (terminal_check(err) && sign_in(&console, err) && terminal_open(loop, &listener, err)) {
        draw_use_ascii(options->ascii || terminal_lacks_unicode());
        terminal_use_mouse(!options->no_mouse);
        prompt_start(options->history_path);
        start_tail(&console);
        struct renewer renewer = {0};
        console_keep_renewed(&console, &renewer);
        run_loop(&console);
        renewer_stop(&renewer);
        input_close_prompt(&console);
        prompt_stop();
        terminal_close();
        tasks_finish(&console, err);
    }
    free_console(&console);
    loop_free(loop);
    return err->code == ERROR_NONE;
}
