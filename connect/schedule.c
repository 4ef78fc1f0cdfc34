#include "connect/schedule.h"

#include "base/file.h"
#include "base/net/page.h"
#include "base/program.h"
#include "base/text.h"
#include "connect/print.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define JOB "sandbox-connect-renew"
#define AGENT "\"$HOME/Library/LaunchAgents/" JOB ".plist\""

struct job {
    const char *program;
    const char *folder;
};

static void add_unit_text(struct buf *unit, const char *text)
{
    for (; *text; text++) {
        if (strchr("\\\"%", *text))
            buf_add_char(unit, *text == '%' ? '%' : '\\');
        buf_add_char(unit, *text);
    }
}

/* The colon turns off the expansion of $NAME. */
static void write_service(struct buf *unit, const struct job *job)
{
    buf_add(unit, "[Unit]\nDescription=Renew this laptop's sandbox certificate\n\n"
                  "[Service]\nType=oneshot\nExecStart=\":");
    add_unit_text(unit, job->program);
    buf_add(unit, "\" --dir \"");
    add_unit_text(unit, job->folder);
    buf_add(unit, "\" renew --if-due\n");
}

static void write_timer(struct buf *unit, UNUSED const struct job *job)
{
    buf_add(unit, "[Unit]\nDescription=Renew this laptop's sandbox certificate when it is due\n\n"
                  "[Timer]\nOnCalendar=hourly\nRandomizedDelaySec=10m\nPersistent=true\n\n"
                  "[Install]\nWantedBy=timers.target\n");
}

/* A calendar entry, unlike an interval, is made up for after sleep. Its minute differs from laptop
 * to laptop, so that they do not all call at once. */
static void write_agent(struct buf *plist, const struct job *job)
{
    const char *const words[] = {job->program, "--dir", job->folder, "renew", "--if-due"};
    buf_add(plist, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<plist version=\"1.0\">\n<dict>\n"
                   "  <key>Label</key><string>" JOB "</string>\n"
                   "  <key>ProgramArguments</key>\n  <array>\n");
    for (size_t i = 0; i < COUNT(words); i++) {
        buf_add(plist, "    <string>");
        markup_add(plist, words[i]);
        buf_add(plist, "</string>\n");
    }
    buf_printf(plist,
               "  </array>\n  <key>RunAtLoad</key><true/>\n  <key>StartCalendarInterval</key>\n"
               "  <dict><key>Minute</key><integer>%d</integer></dict>\n</dict>\n</plist>\n",
               (int)(getpid() % 60));
}

static const struct scheduler {
    const char *system;
    const char *variable, *fallback, *folder; /* where its files go, as for path_in_home */
    struct job_file {
        const char *name; /* NULL ends the list */
        void (*write)(struct buf *text, const struct job *job);
    } files[3];
    const char *barred; /* what it refuses in a program's path, however that is quoted */
    const char *start, *stop;
} schedulers[] = {
    {"Linux", "XDG_CONFIG_HOME", ".config", "systemd/user",
     .files = {{JOB ".service", write_service}, {JOB ".timer", write_timer}}, .barred = "\"'\\",
     .start = "systemctl --user daemon-reload && systemctl --user enable --now " JOB ".timer",
     .stop = "systemctl --user disable --now " JOB ".timer"},
    {"Darwin", "HOME", "", "Library/LaunchAgents", .files = {{JOB ".plist", write_agent}},
     .barred = "",
     .start = "launchctl bootout \"gui/$(id -u)/" JOB "\" 2>/dev/null; "
              "launchctl bootstrap \"gui/$(id -u)\" " AGENT,
     .stop = "launchctl bootout \"gui/$(id -u)/" JOB "\""},
};

/* Sets *folder, which the caller frees, to where the scheduler's files go. */
static const struct scheduler *find_scheduler(const char *system, char **folder, struct error *err)
{
    for (const struct scheduler *one = schedulers; one < schedulers + COUNT(schedulers); one++) {
        if (!text_equal(one->system, system))
            continue;
        *folder = path_in_home(one->variable, one->fallback, one->folder);
        if (!*folder)
            error_set(err, ERROR_USAGE, "HOME is not set");
        return *folder ? one : NULL;
    }
    error_set(err, ERROR_FAILED, "no scheduler is known on %s", system);
    error_set_next(err, "Have cron run 'sandbox-connect renew --if-due' every hour.");
    return NULL;
}

static bool run(const char *command)
{
    fflush(stdout);
    return system(command) == 0; // NOLINT(cert-env33-c): the commands are constants
}

/* Neither format can hold a control character, and a line break would start a new setting. */
static bool check_path(const char *path, const char *barred, struct error *err)
{
    AUTO_FREE char *safe = text_safe(path);
    if (*path == '/' && text_equal(safe, path) && !strpbrk(path, barred))
        return true;
    error_set(err, ERROR_FAILED, "a job cannot use the path %s", path);
    return advise(err, "Use a whole path with plainer characters.");
}

bool schedule_install(const char *system, const char *program, const char *folder,
                      struct error *err)
{
    AUTO_FREE char *place = NULL;
    const struct scheduler *scheduler = find_scheduler(system, &place, err);
    if (!scheduler || !check_path(program, scheduler->barred, err) ||
        !check_path(folder, "", err) || !folder_create(place, err))
        return false;
    for (const struct job_file *file = scheduler->files; file->name; file++) {
        AUTO_FREE char *path = path_join(place, file->name);
        AUTO_BUF struct buf text = {0};
        file->write(&text, &(struct job){program, folder});
        if (!file_write(path, buf_text(&text), FILE_PUBLIC, err))
            return false;
        print_fact("Wrote", path);
    }
    if (run(scheduler->start))
        return true;
    error_set(err, ERROR_FAILED, "the job was written, but could not be started");
    return advise(err, "From a desktop login, run: %s", scheduler->start);
}

bool schedule_uninstall(const char *system, struct error *err)
{
    AUTO_FREE char *place = NULL;
    const struct scheduler *scheduler = find_scheduler(system, &place, err);
    if (!scheduler)
        return false;

    /* Stopping fails for a job that never started, whose files should go all the same. */
    AUTO_FREE char *first = path_join(place, scheduler->files[0].name);
    const bool stopped = !file_exists(first) || run(scheduler->stop);
    for (const struct job_file *file = scheduler->files; file->name; file++) {
        AUTO_FREE char *path = path_join(place, file->name);
        if (unlink(path) == 0)
            print_fact("Removed", path);
        else if (errno != ENOENT)
            return fail(err, ERROR_FAILED, "cannot remove %s: %s", path, strerror(errno));
    }
    if (!stopped)
        puts("The job could not be stopped. If it was running, it ends when you log out.");
    return true;
}

/* Without /proc, a program that was started from the PATH is not told where it lies. */
char *schedule_find_program(void)
{
    char *program = program_sibling("sandbox-connect");
    const char *path = getenv("PATH");
    AUTO_STRLIST struct strlist folders = {0};
    strlist_split(&folders, path ? path : "", ":");
    for (size_t i = 0; i < folders.count && *program != '/'; i++) {
        AUTO_FREE char *candidate = path_join(folders.items[i], program);
        if (*candidate == '/' && access(candidate, X_OK) == 0)
            string_set(&program, candidate);
    }
    return program;
}
