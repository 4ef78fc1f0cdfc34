/* What the fictional people's names are made of. */
#pragma once

#include <stddef.h>

/* Each list is of words between spaces. A word whose folded form is not ASCII is followed by "="
 * and its spelling in an email address. */
struct culture {
    size_t percent; /* of all people */
    const char *given;
    const char *family;
    const char *initials; /* NULL for names written family first, in one piece, with no initial */
    const char *laptop;   /* names a laptop, from its owner's given name and its model */
};

extern const struct culture cultures[];
extern const size_t culture_count;
