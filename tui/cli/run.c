#include "tui/cli/run.h"

#include "api/auth/renewer.h"
#include "base/clock.h"
#include "base/program.h"
#include "base/text.h"
#include "tui/command/printer.h"
#include "tui/command/rows.h"
#include "tui/command/table.h"
#include "tui/settings.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

static void describe_command(struct buf *help, const struct command *command)
{
    buf_printf(help, "Usage: sandbox-admin %s %s\n  %s\n", command->name, command->usage,
               command->summary);
    if (command->options) {
        buf_add(help, "\nOptions\n");
        options_describe(help, command->options);
    }
    if (command->operands != TAKES_FILTER || command->resource->spans)
        return;
    AUTO_FREE char *filters = resource_field_names(command->resource, FIELD_FILTERS);
    AUTO_FREE char *sorts = resource_field_names(command->resource, FIELD_SORTS);
    buf_printf(
        help,
        "\nA filter is words and field:value terms, all of which must match; ! negates one.\n"
        "  Filter by  %s\n",
        filters);
    if (options_include(command->options, &option_sort))
        buf_printf(help, "  Sort by    %s\n", sorts);
}

static void describe_all(struct buf *help)
{
    buf_add(help, "Usage: sandbox-admin [OPTIONS] [COMMAND]\n"
                  "With no command it opens the console, where ? shows the keys.\n\nCommands\n");
    for (const struct command *const *each = commands_all(); *each; each++) {
        AUTO_FREE char *usage = xasprintf("%s %s", (*each)->name, (*each)->usage);
        if (text_width(usage) > 30)
            buf_printf(help, "  %s\n", usage);
        buf_printf(help, "  %-30s %s\n", text_width(usage) > 30 ? "" : usage, (*each)->summary);
    }
}

void help_print(const struct command *command)
{
    AUTO_BUF struct buf help = {0};
    if (command)
        describe_command(&help, command);
    else
        describe_all(&help);
    buf_add(&help, "\nOptions for every command\n");
    options_describe(&help, common_options);
    if (!command)
        buf_add(&help, "\nExit codes\n"
                       "  0 done   1 failed   2 usage   3 portal unreachable or outcome unknown\n"
                       "  4 certificate or role refused   5 not found or ambiguous\n"
                       "  6 done at the portal, but a VM has not confirmed\n"
                       "\nMore: sandbox-admin COMMAND --help, and man sandbox-admin\n");
    fputs(buf_text(&help), stdout);
}

struct cli {
    struct printer printer;
    struct error *err;
    bool said_waiting;
    bool metering;
};

static void say(const char *prefix, const char *text)
{
    AUTO_FREE char *safe = text_safe(text);
    fflush(stdout);
    fprintf(stderr, "%s%s\n", prefix, safe);
}

static void confirm(struct invocation *invocation, const struct confirmation *confirmation)
{
    say("", confirmation->title);
    sheet_print(confirmation->body, "  ", stderr);
    fprintf(stderr, "\nType yes to %s: ", confirmation->verb);

    char answer[16] = "";
    const bool agreed = fgets(answer, sizeof answer, stdin) && strcasecmp(answer, "yes\n") == 0;
    if (!strchr(answer, '\n')) { /* the rest of a long line must not reach the shell */
        tcflush(STDIN_FILENO, TCIFLUSH);
        fputc('\n', stderr);
    }
    invocation_answer(invocation, agreed, invocation_option(invocation, &option_reason));
}

/* NULL wipes the line. */
static void meter(struct invocation *invocation, const char *text)
{
    struct cli *shell = invocation->reporter_context;
    if (shell->metering || (text && isatty(STDERR_FILENO)))
        fprintf(stderr, "\r%-70s\r", text ? text : "");
    shell->metering = text && isatty(STDERR_FILENO);
}

static void progress(struct invocation *invocation, const char *text)
{
    meter(invocation, NULL);
    say("sandbox-admin: ", text);
}

static bool rows(struct invocation *invocation, const struct resource *resource, json_t *more,
                 bool endless)
{
    struct cli *shell = invocation->reporter_context;
    printer_rows(&shell->printer, resource, more, endless);
    return program_flush(shell->err);
}

static void result(struct invocation *invocation, const struct outcome *outcome)
{
    struct cli *shell = invocation->reporter_context;
    meter(invocation, NULL);
    if (outcome->partial) {
        if (!shell->said_waiting && clock_steady() - invocation->polling_since > SECOND / 2) {
            say("sandbox-admin: ", "done at the portal; waiting for the VMs to confirm");
            shell->said_waiting = true;
        }
        return;
    }
    printer_outcome(&shell->printer, outcome);
    printer_end(&shell->printer, true);
    if (outcome->advice && shell->printer.format == FORMAT_TABLE)
        say("", outcome->advice);
}

static void done(struct invocation *invocation, const struct error *err)
{
    struct cli *shell = invocation->reporter_context;
    meter(invocation, NULL);
    printer_end(&shell->printer, !err);
    if (err)
        error_copy(shell->err, err);
    if (err && invocation->doing && err->code == ERROR_UNREACHABLE)
        error_prefix(shell->err, "nothing was changed");
}

static const struct reporter reporter = {
    confirm, progress, rows, result, done, .retry_timeout = 8 * SECOND, .meter = meter};

static bool choose_format(const struct arguments *arguments, enum format *format, struct error *err)
{
    const char *name = arguments_value(arguments, &option_output);
    for (*format = 0; name && !text_equal(format_names[*format], name); ++*format) {
        if (!format_names[*format]) {
            error_set(err, ERROR_USAGE, "\"%s\" is not an output format", name);
            return advise(err, "Use -o table, -o json or -o csv.");
        }
    }
    return *format == FORMAT_TABLE ||
           arguments_exclude(arguments, &option_markdown, &option_output, err);
}

static bool check_can_ask(const struct command *command, const struct arguments *arguments,
                          struct error *err)
{
    if (!command_asks(command, arguments) || arguments_value(arguments, &option_yes) ||
        isatty(STDIN_FILENO) || arguments_value(arguments, &option_read_only))
        return true;
    error_set(err, ERROR_USAGE, "%s asks first, and there is no terminal to ask on", command->name);
    return advise(err, "Nothing was changed. Add --yes to go ahead without being asked.");
}

static void on_reader_gone(void *context, int fd, UNUSED short events)
{
    struct invocation *invocation = context;
    loop_unwatch(invocation->api->loop, fd);
    invocation_finish(invocation, NULL);
}

/* `audit tail | head` must end with head, and not at some later event. */
static void follow_reader(struct invocation *invocation)
{
    struct stat output;
    if (invocation->tail && fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode))
        loop_watch(invocation->api->loop, STDOUT_FILENO, 0, on_reader_gone, invocation);
}

static void tell_of_renewal(UNUSED void *context, const char *said, const struct error *err)
{
    AUTO_FREE char *warning = err ? error_sentence(err) : NULL;
    say(err ? "sandbox-admin: warning: " : "sandbox-admin: ", err ? warning : said);
}

bool cli_run(const struct command *command, struct arguments *arguments, struct error *err)
{
    struct cli shell = {.err = err};
    AUTO_IDENTITY struct identity identity = {0};
    const bool local = command->traits & COMMAND_LOCAL;
    if (!choose_format(arguments, &shell.printer.format, err) ||
        !check_can_ask(command, arguments, err) ||
        (!local && !settings_load_identity(arguments, &identity, err)))
        return false;

    struct loop *loop = loop_new();
    struct api *api = local ? NULL : api_new(loop, &identity);
    struct invocation invocation = {
        command,   *arguments,
        api,       arguments_value(arguments, &option_read_only) != NULL,
        &reporter, .reporter_context = &shell};
    *arguments = (struct arguments){0};
    struct renewer renewer = {tell_of_renewal, .api = api};
    if (api && !invocation.read_only)
        renewer_start(&renewer);
    invocation_start(&invocation);
    follow_reader(&invocation);
    while (!invocation.finished)
        loop_turn(loop);
    if (err->code == ERROR_NONE)
        renewer_finish(&renewer);
    renewer_stop(&renewer);
    invocation_free(&invocation);
    api_free(api);
    loop_free(loop);
    return err->code == ERROR_NONE;
}
