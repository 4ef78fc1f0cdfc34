#include "base/shell.h"

#include "base/buf.h"

#include <string.h>

char *shell_quote(const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%+:,./_-";
    if (*word && word[strspn(word, plain)] == '\0')
        return xstrdup(word);
    struct buf quoted = {0};
    buf_add_char(&quoted, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            buf_add(&quoted, "'\\''");
        else
            buf_add_char(&quoted, *word);
    }
    buf_add_char(&quoted, '\'');
    return buf_take(&quoted);
}

struct shell_line shell_split(const char *line)
{
    struct shell_line split = {0};
    struct buf word = {0};
    char quote = '\0';
    for (const char *c = line; *c; c++) {
        if (*c == ' ' && !quote) {
            if (split.in_word)
                strlist_own(&split.words, buf_take(&word));
            split.in_word = false;
            continue;
        }
        if (!split.in_word)
            split.last_start = (size_t)(c - line);
        split.in_word = true;
        if (*c == quote)
            quote = '\0';
        else if (!quote && (*c == '\'' || *c == '"'))
            quote = *c;
        else if (*c == '\\' && c[1] && (!quote || (quote == '"' && strchr("\"\\", c[1]))))
            buf_add_char(&word, *++c);
        else
            buf_add_char(&word, *c);
    }
    if (split.in_word)
        strlist_own(&split.words, buf_take(&word));
    split.in_quote = quote != '\0';
    return split;
}
