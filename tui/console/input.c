/* Where each key goes, and keys that were typed ahead.
 *
 * A key that acts on a row must not land on whichever row an earlier filter left on screen. So it
 * is held, with every key after it, until the portal has answered. Then an action goes ahead only
 * if exactly one row matches; otherwise all that was held is dropped, "yes" included. */
#include "tui/command/table.h"
#include "tui/console/bindings.h"
#include "widgets/prompt.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_HELD = 4096
};

void input_open_prompt(struct console *console, enum prompting prompting)
{
    console->prompting = prompting;
    prompt_open(prompting == PROMPT_COMMAND);
    if (prompting == PROMPT_COMMAND)
        completion_update(console);
    if (prompting != PROMPT_FILTER)
        return;
    /* `/name` must always mean that name, so it starts afresh. Tab brings back the old filter. */
    if (*console->pane->typed)
        string_set(&console->pane->typed_before, console->pane->typed);
    pane_set_filter(console->pane, "", true);
}

void input_close_prompt(struct console *console)
{
    if (console->prompting != PROMPT_NONE)
        prompt_close();
    console->prompting = PROMPT_NONE;
    completion_clear(&console->completion);
    string_release(&console->question.text);
    json_release(&console->question.targets);
}

void input_ask(struct console *console, struct question question, const char *preset)
{
    console->question = question;
    input_open_prompt(console, PROMPT_QUESTION);
    prompt_replace(0, preset);
}

static bool cancels(const struct key *key)
{
    return key->code == PRESS_ESCAPE || key->code == CONTROL('C');
}

static void filter_key(struct console *console, struct pane *pane, const struct key *key)
{
    const bool moves = key->code == PRESS_UP || key->code == PRESS_DOWN ||
                       key->code == PRESS_PAGE_UP || key->code == PRESS_PAGE_DOWN ||
                       key->code == CONTROL('N') || key->code == CONTROL('P') ||
                       key->code == PRESS_WHEEL_UP || key->code == PRESS_WHEEL_DOWN;
    if (cancels(key)) {
        pane_set_filter(pane, "", pane->window.chosen);
        input_close_prompt(console);
        if (pane->view.screen == console_parts.search)
            nav_back_to(console, pane->view.below);
    } else if (key->code == PRESS_ENTER) {
        /* A filter with a fault stays open, so the keys after it cannot act on older rows. */
        if (pane->filter_error.code == ERROR_NONE)
            input_close_prompt(console);
    } else if (moves) {
        const struct binding *binding = binding_find(console, key->code);
        binding->run(console, binding, key->code);
    } else {
        if (key->code == PRESS_TAB && !*prompt_text() && pane->typed_before)
            prompt_replace(0, pane->typed_before);
        prompt_key(key);
        pane_set_filter(pane, prompt_text(), false);
    }
}

static void command_key(struct console *console, const struct key *key)
{
    const bool nothing_to_erase = !*prompt_text() && !prompt_is_searching();
    if (cancels(key) || (key->code == PRESS_BACKSPACE && nothing_to_erase)) {
        input_close_prompt(console);
    } else if (key->code == PRESS_ENTER) {
        AUTO_FREE char *line = xstrdup(prompt_text());
        input_close_prompt(console);
        command_prompt_run(console, line);
    } else if (key->code == PRESS_TAB) {
        completion_apply(console);
    } else {
        prompt_key(key);
        completion_update(console);
    }
}

static void question_key(struct console *console, const struct key *key)
{
    if (!cancels(key) && key->code != PRESS_ENTER) {
        prompt_key(key);
        return;
    }
    AUTO_FREE char *answer = xstrdup(prompt_text());
    if (key->code == PRESS_ENTER)
        console->question.answered(console, &console->question, answer);
    input_close_prompt(console);
}

static void dialog_input(struct console *console, const struct key *key)
{
    const enum dialog_result result = dialog_key(&console->dialog, key);
    if (result != DIALOG_OPEN)
        task_answer(console, result == DIALOG_CONFIRMED);
}

static bool keys_are_bound(const struct console *console)
{
    return !console->asking && console->prompting == PROMPT_NONE;
}

/* NULL if the key goes to a dialog or a prompt, or does nothing. */
static const struct binding *binding_for(const struct console *console, const struct key *key)
{
    return keys_are_bound(console) ? binding_find(console, key->code) : NULL;
}

static enum dependence dependence_of(const struct console *console, const struct key *key)
{
    return keys_are_bound(console) ? binding_dependence(console, key->code) : ON_NOTHING;
}

static bool must_wait(const struct console *console, const struct key *key)
{
    return console->awaited || (dependence_of(console, key) != ON_NOTHING &&
                                !console->view->kind->is_ready(console->view));
}

/* Swallows a "yes" that was typed for a dialog which never opened. Its letters would otherwise run
 * other keys, and dismiss the notice that says why. No key is bound to y. */
static bool is_stray_yes(struct console *console, const struct key *key)
{
    static const char word[] = "yes\r";
    const size_t at = key->code == word[0] ? 0 : console->stray_letters;
    const bool goes_on = keys_are_bound(console) && word[at] && key->code == word[at];
    console->stray_letters = goes_on ? at + 1 : 0;
    return goes_on;
}

static void dispatch(struct console *console, const struct key *key)
{
    const struct binding *binding = binding_for(console, key);
    console->keys_handled++;
    if (console->asking)
        dialog_input(console, key);
    else if (console->prompting == PROMPT_FILTER && console->pane)
        filter_key(console, console->pane, key);
    else if (console->prompting == PROMPT_COMMAND)
        command_key(console, key);
    else if (console->prompting == PROMPT_QUESTION)
        question_key(console, key);
    else if (binding)
        binding->run(console, binding, key->code);
    else if (key->code == PRESS_PASTE)
        notices_add(&console->notices, NOTICE_BRIEF, TONE_QUIET,
                    "The paste was ignored. Press / or : first.");
}

/* Handles a click, and returns the key that it also stands for, or 0. A click is never held like a
 * typed-ahead key, because it refers to what was on the screen. */
static int32_t take_click(struct console *console, const struct key *click)
{
    const struct click_target *target =
        click_targets_find(&console->click_targets, click->y, click->x);
    if (console->prompting == PROMPT_FILTER && target &&
        console->pane->filter_error.code == ERROR_NONE)
        input_close_prompt(console);
    if (!target || !keys_are_bound(console))
        return 0;
    const struct click_target hit = *target;
    click_targets_clear(&console->click_targets); /* the click may change the view */
    if (hit.kind == CLICK_KEY)
        return hit.value;
    if (hit.kind == CLICK_VIEW)
        return console->view->kind->click(console->view, hit.value) ? PRESS_ENTER : 0;
    for (int depth = hit.value; depth > 0; depth--)
        nav_back_to(console, console->view->below);
    return 0;
}

void input_drop_held(struct console *console)
{
    for (size_t i = 0; i < console->held.count; i++)
        free(console->held.keys[i].pasted);
    free(console->held.keys);
    console->held = (struct held_keys){0};
}

static void give_up_waiting(struct console *console, const char *why)
{
    input_drop_held(console);
    if (console->awaited)
        invocation_answer(&console->awaited->invocation, false, NULL);
    notices_add(&console->notices, NOTICE_RESULT, TONE_WARN,
                "Nothing was done: %s The keys typed ahead were dropped.", why);
}

void input_key(struct console *console, struct key key)
{
    struct held_keys *held = &console->held;
    const bool waiting = held->count > 0 || console->awaited;
    if (key.code == PRESS_CLICK && (waiting || !(key.code = take_click(console, &key))))
        return;
    if (!waiting && is_stray_yes(console, &key))
        return;
    if (!waiting)
        notices_dismiss(&console->notices,
                        key.code == PRESS_ESCAPE ? NOTICE_SERIOUS : NOTICE_BRIEF);

    if (waiting && (cancels(&key) || held->count == MOST_HELD)) {
        give_up_waiting(console, "you stopped waiting.");
    } else if (waiting || must_wait(console, &key)) {
        held->keys = xreallocarray(held->keys, held->count + 1, sizeof key);
        held->keys[held->count++] = key;
        return;
    } else if (!console->quitting) {
        dispatch(console, &key);
    }
    free(key.pasted);
}

/* For an action that was typed before its rows were seen: the reason why it must not run, or NULL.
 * In a search, it also selects the one row that the action can mean. The caller frees the reason.
 */
static char *doubt_about_target(struct console *console, const struct key *key)
{
    struct pane *pane = console->pane;
    const struct binding *binding = binding_for(console, key);
    const struct screen *primary = console_parts.primary;
    if (!pane) {
        AUTO_JSON json_t *link = console->view->kind->selected(console->view);
        return link || !binding ? xstrdup("it was not clear which row was meant.") : NULL;
    }
    if (json_object_size(pane->marks) > 0)
        return xasprintf("some %ss are marked, so it was not clear which were meant.",
                         primary->noun);
    if (json_array_size(pane->window.rows) == 0)
        return pane->view.screen == primary ? xasprintf("no %s matches.", primary->noun)
                                            : xstrdup("nothing matches.");
    if (!binding)
        return xstrdup("that key does nothing to what matches.");
    if (binding->not_typed_ahead_in_search && pane->view.screen == console_parts.search)
        return xasprintf("no %s matches.", primary->noun);
    const int only = pane_only_row(
        pane, binding->command ? command_named(binding->command)->resource : primary->resource);
    if (only < 0)
        return xstrdup("more than one matches, so choose first.");
    if (only != pane->window.selected)
        window_select(&pane->window, only);
    return NULL;
}

bool input_resume(struct console *console)
{
    struct held_keys *held = &console->held;
    const size_t before = held->count;
    while (held->count > 0 && !console->quitting) {
        const struct key key = held->keys[0];
        const bool waits = must_wait(console, &key);
        const bool hopeless =
            !console_is_connected(console) ||
            (console->pane && console->pane->window.poller.error.code != ERROR_NONE);
        AUTO_FREE char *doubt = !waits && dependence_of(console, &key) == ON_THE_RIGHT_ROW
                                    ? doubt_about_target(console, &key)
                                    : NULL;
        if (doubt || (waits && hopeless))
            give_up_waiting(console, doubt ? doubt : "the portal has not answered.");
        if (doubt || waits)
            break;
        memmove(held->keys, held->keys + 1, --held->count * sizeof key);
        dispatch(console, &key);
        free(key.pasted);
    }
    return held->count != before;
}
