#include "base/names.h"

#include <stdlib.h>
#include <string.h>

struct name_slot {
    uint32_t hash;
    int number; /* plus one */
};

static uint32_t hash_of(const char *text, size_t length)
{
    const uint64_t mixer = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = length;
    uint64_t word = 0;
    for (; length >= sizeof word; length -= sizeof word, text += sizeof word) {
        memcpy(&word, text, sizeof word);
        hash = (hash ^ word) * mixer;
        hash ^= hash >> 32;
    }
    for (word = 0; length > 0; length--)
        word = word << 8 | (unsigned char)*text++;
    return (uint32_t)((hash ^ word) * mixer >> 32);
}

/* The text's own slot or else a free one; with no text, always a free one. */
uint32_t name_hash(const char *text)
{
    return hash_of(text, strlen(text));
}

static struct name_slot *slot_for(const struct names *names, uint32_t hash, const char *text)
{
    for (size_t at = hash;; at++) {
        struct name_slot *slot = &names->slots[at & (names->slot_count - 1)];
        if (!slot->number ||
            (text && slot->hash == hash && strcmp(names_text(names, slot->number - 1), text) == 0))
            return slot;
    }
}

static void grow(struct names *names)
{
    struct name_slot *old = names->slots;
    const size_t old_count = names->slot_count;
    names->slot_count = GREATER(4 * old_count, 128);
    names->slots = xcalloc(names->slot_count, sizeof *names->slots);
    names->starts = xreallocarray(names->starts, names->slot_count / 2, sizeof *names->starts);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].number)
            *slot_for(names, old[i].hash, NULL) = old[i];
    free(old);
}

int names_add(struct names *names, const char *text)
{
    if ((size_t)names->count == names->slot_count / 2)
        grow(names);
    const size_t length = strlen(text);
    const uint32_t hash = hash_of(text, length);
    struct name_slot *slot = slot_for(names, hash, text);
    if (!slot->number) {
        names->starts[names->count] = names->texts.length;
        buf_add_bytes(&names->texts, text, length + 1);
        *slot = (struct name_slot){hash, ++names->count};
    }
    return slot->number - 1;
}

int names_find(const struct names *names, const char *text)
{
    return names->count ? slot_for(names, hash_of(text, strlen(text)), text)->number - 1 : -1;
}

const char *names_text(const struct names *names, int number)
{
    return names->texts.data + names->starts[number];
}

void names_free(struct names *names)
{
    buf_free(&names->texts);
    free(names->starts);
    free(names->slots);
    *names = (struct names){0};
}

void *array_reach(void *array, size_t *capacity, size_t index, size_t size)
{
    if (index < *capacity)
        return array;
    const size_t wanted = GREATER(index + index / 2, 16);
    char *grown = xreallocarray(array, wanted, size);
    memset(grown + *capacity * size, 0, (wanted - *capacity) * size);
    *capacity = wanted;
    return grown;
}
