/* A directory's file, and with it the reading of any table: gzip, UTF-16, separators and quotes. */
#include "tests/fuzz/fuzz.h"

#include "api/model/email.h"
#include "base/buf.h"
#include "base/json.h"
#include "base/text.h"
#include "import/directory/file.h"

#include <string.h>

static void require_sound(const char *email, const json_t *person)
{
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *normal = email_normalise(email, &err);
    REQUIRE(text_equal(normal, email) && json_number(person, "line") > 1);
}

/* NULL if the file is refused. */
static json_t *people_in(struct piece content)
{
    AUTO_ERROR struct error err = {0};
    AUTO(directory_free) struct directory directory = {0};
    const bool read = directory_read(&directory, fuzz_file(content), &err);
    return fuzz_outcome(read, &err) ? json_incref(directory.people) : NULL;
}

void fuzz(struct piece input)
{
    AUTO_JSON json_t *people = people_in(input);
    const char *email = NULL;
    json_t *person = NULL;
    json_object_foreach (people, email, person)
        require_sound(email, person);
    if (!people || strlen(input.bytes) != input.length || (unsigned char)*input.bytes >= 0x80)
        return;

    /* Excel adds a byte order mark and a last line end, which must change nobody. */
    AUTO_FREE char *saved = xasprintf("\xef\xbb\xbf%s\r\n", input.bytes);
    AUTO_JSON json_t *again = people_in((struct piece){saved, strlen(saved)});
    REQUIRE(json_equal(people, again));
}
