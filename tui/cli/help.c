#include "tui/cli/help.h"

#include "base/text.h"
#include "tui/command/handlers.h"
#include "tui/command/table.h"
#include "tui/settings.h"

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
    for (size_t i = 0; i < command_count; i++) {
        AUTO_FREE char *usage = xasprintf("%s %s", commands[i].name, commands[i].usage);
        if (text_width(usage) > 30)
            buf_printf(help, "  %s\n", usage);
        buf_printf(help, "  %-30s %s\n", text_width(usage) > 30 ? "" : usage, commands[i].summary);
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
