#include "base/strlist.h"

#include "base/buf.h"

#include <stdlib.h>
#include <string.h>

void strlist_own(struct strlist *list, char *text)
{
    list->items = xreallocarray(list->items, list->count + 2, sizeof(char *));
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

void strlist_add(struct strlist *list, const char *text)
{
    strlist_own(list, xstrdup(text));
}

void strlist_split(struct strlist *list, const char *text, const char *separators)
{
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        const size_t length = strcspn(text, separators);
        strlist_own(list, xstrndup(text, length));
        text += length;
    }
}

bool strlist_has(const struct strlist *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0)
            return true;
    return false;
}

char *strlist_join(const struct strlist *list, const char *separator)
{
    struct buf joined = {0};
    for (size_t i = 0; i < list->count; i++) {
        buf_add(&joined, i ? separator : "");
        buf_add(&joined, list->items[i]);
    }
    return buf_take(&joined);
}

void strlist_free(struct strlist *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct strlist){0};
}
