/* Completion for bash and zsh. Their scripts know no command: on each Tab they pass the line to
 * this program, so one that was installed long ago is still in step with the tables. */
#include "api/model/filter.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/shell.h"
#include "base/text.h"
#include "tui/cli/run.h"
#include "tui/command/candidates.h"
#include "tui/settings.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NAMES_TIMEOUT (3 * SECOND / 2)

static const struct option_spec option_line = {
    "line", .value = "TEXT", .help = "print what may follow it, as the script asks"};

/* The answer's lines: "files" or "words"; the word so far; then WORD, a tab and a note for each.
 * bash replaces only what follows the last : = or @, and gives that part, with its quotes, as $2.
 */
static const char bash_script[] =
    "# bash completion for sandbox-admin. In ~/.bashrc:\n"
    "#   eval \"$(sandbox-admin completion bash)\"\n"
    "_sandbox_admin() {\n"
    "    local kind word offer _ line=${COMP_LINE:0:COMP_POINT}\n"
    "    local program=${COMP_WORDS[0]} part=${2-${COMP_WORDS[COMP_CWORD]}}\n"
    "    [[ $line ]] || line=${COMP_WORDS[*]:0:COMP_CWORD+1}\n"
    "    [[ $program == \\~/* ]] && program=$HOME${program:1}\n"
    "    COMPREPLY=()\n"
    "    {\n"
    "        read -r kind && IFS= read -r word || return 0\n"
    "        while IFS=$'\\t' read -r offer _; do\n"
    "            if [[ $word == *\"$part\" ]]; then\n"
    "                COMPREPLY+=(\"${offer:${#word}-${#part}}\")\n"
    "            elif [[ $word == \"${part//[\\'\\\"\\\\]/}\" ]]; then\n"
    "                printf -v offer %q \"$offer\" && COMPREPLY+=(\"$offer\")\n"
    "            fi\n"
    "        done\n"
    "    } < <(command \"$program\" completion bash --line \"$line\" 2>/dev/null </dev/null)\n"
    "    if [[ $kind == files ]]; then\n"
    "        compopt -o default 2>/dev/null\n"
    "    elif [[ ${COMPREPLY[0]-} == *: ]]; then\n"
    "        compopt -o nospace 2>/dev/null\n"
    "    fi\n"
    "    return 0\n"
    "}\n"
    "complete -F _sandbox_admin sandbox-admin\n";

static const char zsh_script[] =
    "#compdef sandbox-admin\n"
    "# zsh completion for sandbox-admin. In ~/.zshrc, after compinit:\n"
    "#   eval \"$(sandbox-admin completion zsh)\"\n"
    "_sandbox-admin() {\n"
    "    local offer note program=${(Q)words[1]}\n"
    "    local line=\"${(j: :)words[1,CURRENT-1]} $QIPREFIX$IPREFIX$PREFIX\"\n"
    "    local -a answer whole open\n"
    "    [[ $program == \\~/* ]] && program=$HOME${program:1}\n"
    "    answer=(\"${(@f)$(command $program completion zsh --line $line 2>/dev/null "
    "</dev/null)}\")\n"
    "    if [[ $answer[1] == files ]]; then\n"
    "        compset -P '--*='\n"
    "        _files\n"
    "        return\n"
    "    fi\n"
    "    for offer in $answer[3,-1]; do\n"
    "        note=${offer#*$'\\t'}\n"
    "        offer=${${offer%%$'\\t'*}//:/\\\\:}\n"
    "        if [[ $offer == *: ]]; then\n"
    "            open+=($offer${note:+:$note})\n"
    "        else\n"
    "            whole+=($offer${note:+:$note})\n"
    "        fi\n"
    "    done\n"
    "    _describe sandbox-admin whole -- open -S ''\n"
    "}\n"
    "if [[ $funcstack[1] == _sandbox-admin ]]; then\n"
    "    _sandbox-admin \"$@\"\n"
    "else\n"
    "    compdef _sandbox-admin sandbox-admin\n"
    "fi\n";

/* A laptop names itself, and its name goes onto a command line. So a name is offered only if a
 * shell takes it as it is; the row's key always can be. */
static bool is_plain(const char *name)
{
    AUTO_FREE char *quoted = shell_quote(name);
    return text_equal(quoted, name) && *name != '-';
}

static void add_rows(struct candidates *candidates, const json_t *rows, const char *word)
{
    const struct resource *resource = candidates->wants_name;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *key = json_text(row, resource->key);
        const char *name = json_text(row, json_object_get(row, "email") ? "email" : "name");
        const bool by_name = resource->named_by && is_plain(name) && text_starts_with(name, word);
        if (by_name || is_plain(key))
            candidates_add(candidates, word, by_name ? name : key, json_text(row, "user"));
    }
}

/* The shell has not yet expanded the line. */
static void expand_home(struct arguments *arguments)
{
    const char *home = getenv("HOME");
    for (size_t i = 0; home && i < arguments->given_count; i++) {
        char **value = &arguments->given[i].value;
        AUTO_FREE char *path = text_starts_with(*value, "~/") ? path_join(home, *value + 2) : NULL;
        if (path)
            string_set(value, path);
    }
}

/* Offers no names on any failure, or if they fill more than one page: the shell would complete a
 * prefix that only the first page has in common. */
static void add_names(struct candidates *candidates, const char *word)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_IDENTITY struct identity identity = {0};
    expand_home(&candidates->arguments);
    /* With no terminal, a key that needs a passphrase fails and does not prompt. */
    if (setsid() < 0 || !settings_load_identity(&candidates->arguments, &identity, &ignored))
        return;
    AUTO_FREE char *filter = *word ? filter_quote(word) : NULL;
    AUTO_BUF struct buf path = {0};
    buf_printf(&path, "/v1/%s?limit=%d", candidates->wants_name->name, PAGE_MAX_ROWS);
    api_add_parameter(&path, "q", filter);

    struct loop *loop = loop_new();
    struct api *api = api_new(loop, &identity);
    AUTO_JSON json_t *page =
        api_wait(api, (struct api_request){buf_text(&path), .timeout = NAMES_TIMEOUT}, &ignored);
    if (!*json_text(page, "next"))
        add_rows(candidates, json_object_get(page, "rows"), word);
    api_free(api);
    loop_free(loop);
}

static void answer(const char *line)
{
    const struct shell_line split = shell_split(line);
    AUTO_STRLIST struct strlist words = split.words;
    AUTO_STRLIST struct strlist before = {0};
    for (size_t i = 1; i + split.in_word < words.count; i++)
        strlist_add(&before, words.items[i]);
    AUTO_FREE char *word = text_safe(split.in_word ? words.items[words.count - 1] : "");
    AUTO_CANDIDATES struct candidates candidates = candidates_find(&before, word, NULL);
    if (candidates.wants_name)
        add_names(&candidates, word);

    printf("%s\n%s\n", candidates.wants_file ? "files" : "words", word);
    for (size_t i = 0; i < candidates.words.count; i++) {
        AUTO_FREE char *note = text_safe(candidates.notes.items[i]);
        printf("%s\t%s\n", candidates.words.items[i], note);
    }
}

/* Prints directly, because the output is for a shell and -o must not change it. */
static void run_completion(struct invocation *invocation)
{
    const char *shell = invocation_operand(invocation);
    const char *line = invocation_option(invocation, &option_line);
    const char *script = text_equal(shell, "bash")  ? bash_script
                         : text_equal(shell, "zsh") ? zsh_script
                                                    : NULL;
    AUTO_ERROR struct error err = {0};
    if (!script) {
        error_set(&err, ERROR_USAGE, "there is no completion for \"%s\"", shell);
        error_set_next(&err, "Name bash or zsh.");
    } else if (line) {
        answer(line);
    } else {
        fputs(script, stdout);
    }
    invocation_finish(invocation, script ? NULL : &err);
}

const struct command completion_command = {"completion",
                                           "bash|zsh",
                                           "print the script that completes commands",
                                           run_completion,
                                           TAKES_ONE,
                                           .traits = COMMAND_LOCAL,
                                           .options = OPTIONS(&option_line)};
