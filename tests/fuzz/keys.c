/* A terminal's bytes as keys, mouse reports and pastes. */
#include "tests/fuzz/fuzz.h"

#include "base/text.h"
#include "widgets/keys.h"

#include <string.h>

static void note_key(struct buf *keys, const struct key *key)
{
    AUTO_FREE char *pasted = key->pasted;
    buf_printf(keys, "%d %d %d %s\n", key->code, key->y, key->x, pasted ? pasted : "");
    for (const char *rest = pasted; rest && *rest;)
        REQUIRE(key_is_printable(text_next(&rest)));
}

static char *keys_in(const char *bytes, size_t step)
{
    AUTO(key_decoder_free) struct key_decoder decoder = {0};
    struct buf keys = {0};
    struct key key;
    while (*bytes) {
        const size_t length = strnlen(bytes, step);
        buf_add_bytes(&decoder.unread, bytes, length);
        bytes += length;
        while (key_decoder_next(&decoder, &key))
            note_key(&keys, &key);
    }
    if (key_decoder_timeout(&decoder) && key_decoder_give_up(&decoder, &key))
        note_key(&keys, &key);
    return buf_take(&keys);
}

void fuzz(struct piece input)
{
    /* A slow link changes no key. */
    AUTO_FREE char *at_once = keys_in(input.bytes, input.length);
    AUTO_FREE char *one_by_one = keys_in(input.bytes, 1);
    REQUIRE(text_equal(at_once, one_by_one));

    /* Nothing that is pasted becomes a key. */
    if (strstr(input.bytes, "\033[201~"))
        return;
    AUTO_FREE char *paste = xasprintf("\033[200~%s\033[201~", input.bytes);
    AUTO_FREE char *keys = keys_in(paste, 3);
    REQUIRE(strchr(keys, '\n') == keys + strlen(keys) - 1);
}
