/* The console's state, which the features' keys and views also use. Keys and replies change it, and
 * each turn of the loop draws all of it afresh. */
#pragma once

#include "tui/command/command.h"
#include "tui/console/alerts.h"
#include "tui/console/notices.h"
#include "tui/console/pane.h"
#include "tui/console/run.h"
#include "widgets/dialog.h"

enum {
    STRIP_EVENTS = 8
};

/* What the features supply for the console's fixed parts. See tui/features.c. */
struct console_parts {
    const struct screen *home;
    const struct screen *search;
    const struct screen *primary; /* its rows are what a key in a search means by default */
    const struct screen *picker;  /* opens when a command's --owner has several rows */
    const struct column *strip_columns;
    bool (*is_alert)(const json_t *event);
    void (*draw_alert)(const json_t *event, struct area *line, struct style style);
};

extern const struct console_parts console_parts;

/* A command that is running. */
struct task {
    struct invocation invocation;
    struct console *console;
    struct pane *marks_of; /* the pane whose marks it acts on, if any */
    char *caution;         /* said in its dialog */
    char *progress;
    uint64_t keys_at_answer; /* to tell whether the person has gone on to something else */
    bool has_reported;
    struct task *next;
};

/* Help or a command's output, over the current screen. */
struct pager {
    char *title; /* NULL while closed */
    struct sheet sheet;
    char *to_copy;
    json_t *offers; /* as an outcome has them */
    json_t *value;  /* this and `markdown` are what `e` can save */
    char *markdown;
    const struct task *author; /* the task that may still update this text */
    int scroll;
};

enum prompting {
    PROMPT_NONE,
    PROMPT_FILTER,
    PROMPT_COMMAND,
    PROMPT_QUESTION,
};

/* One thing that a key needs to know, asked on the bottom line. */
struct question {
    char *text;
    const char *hint;
    const struct command *command; /* optional, as are the targets */
    json_t *targets;
    void (*answered)(struct console *console, const struct question *question, const char *answer);
};

/* Keys that were typed ahead of an answer that they depend on. */
struct held_keys {
    struct key *keys;
    size_t count;
};

struct completion {
    struct strlist candidates;
    struct api_call *call;
    const struct command *command; /* once the line names one */
    const struct resource *wants_name;
};

struct console {
    const struct console_options *options;
    struct api *api;
    json_t *me;
    struct roles roles;
    struct tail *tail;
    json_t *strip; /* the latest events */

    struct view **tabs; /* one for each screen that has a key and that the roles may see */
    size_t tab_count;
    struct view *view; /* the one on top */
    struct pane *pane; /* the same if it is a list, or else NULL */
    struct click_targets click_targets;
    struct pager pager;
    int page_rows;

    enum prompting prompting;
    struct question question;
    struct completion completion;
    struct task *tasks;
    struct task *asking;  /* the task whose dialog is open */
    struct task *awaited; /* the task whose dialog is yet to open */
    struct dialog dialog;
    struct held_keys held;
    size_t stray_letters;
    struct notices notices;
    struct alerts alerts;
    uint64_t keys_handled;

    int64_t drawn_at;
    int64_t drawn_second; /* of the wall clock */
    uint64_t drawn_calls; /* how many API calls had ended at that frame */
    bool dirty;           /* an event has come, or a task has run, since that frame */
    bool hint_followed;
    bool quitting;
    struct error *exit_error; /* set on exit, once the terminal is restored */
};

/* run.c */
void console_invalidate(struct console *console, const char *resource);
/* True if the portal has no event stream. Rows are then only as fresh as their last poll. */
bool console_lacks_stream(const struct console *console);
bool console_is_connected(const struct console *console);
bool console_may_run(const struct console *console, const struct command *command);
void pager_open(struct pager *pager, const char *title);
void pager_close(struct pager *pager);

/* navigation.c */
struct view *view_new(const struct console *console, const struct screen *screen);
void view_free(struct view *view);
/* Takes over the view. */
void nav_push(struct console *console, struct view *view);
/* Closes the views above that one; NULL is the tab's own. */
void nav_back_to(struct console *console, const struct view *view);
/* Goes to the screen's tab, or if it has none, opens it on top. */
void nav_show(struct console *console, const struct screen *screen);
void nav_follow(struct console *console, const json_t *link);
const struct view *nav_tab(const struct console *console);
/* A new link to the row that keys act on: the selected one, or else the page's own. May be NULL. */
json_t *nav_focus(const struct console *console);
/* The screen of that row, or of the rows that could be selected here. */
const struct screen *nav_focus_screen(const struct console *console);
void breadcrumbs_draw(struct console *console, struct area line);

/* input.c: takes over the key. */
void input_key(struct console *console, struct key key);

/* Runs or drops the typed-ahead keys whose reply has come. True if it did either. */
bool input_resume(struct console *console);
void input_drop_held(struct console *console);
void input_open_prompt(struct console *console, enum prompting prompting);
void input_close_prompt(struct console *console);
/* Takes over the question's text and targets. The answer starts as `preset`. */
void input_ask(struct console *console, struct question question, const char *preset);

/* tasks.c: takes over the arguments and the targets, either of which may be empty. */
struct task *task_new(struct console *console, const struct command *command,
                      struct arguments *arguments, json_t *targets);
void task_start(struct task *task);
void task_answer(struct console *console, bool confirmed);
void tasks_sweep(struct console *console);

/* Waits a little for changes that are under way, says what became of them, and frees all. */
void tasks_finish(struct console *console, struct error *err);

/* command_prompt.c */
void command_prompt_run(struct console *console, const char *line);
void completion_update(struct console *console);
void completion_apply(struct console *console);
void completion_clear(struct completion *completion);

/* frame.c */
void frame_draw(struct console *console);
