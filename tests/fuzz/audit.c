/* An export of the audit log, and a file of Cloud Logging's entries. */
#include "tests/fuzz/fuzz.h"

#include "api/audit/exported.h"
#include "api/model/checkpoint.h"
#include "api/model/event.h"
#include "api/model/model_call.h"
#include "base/json.h"
#include "base/tabular/objects.h"
#include "portal/ca/authority.h"

#include <string.h>

#define FIRST "{\"seq\":1}"
#define SECOND_EVENT "{\"seq\":2,\"type\":\"a\"}"

static struct authority authority;
static char *trusted;
static char *first_line;

/* No input could guess a signature, so each follows a first line that vouches for two events. */
static void sign_first_line(void)
{
    authority = authority_generate();
    trusted = cert_to_pem(authority.cert);
    const struct sha256_hex first = event_hash("", FIRST);
    json_t *checkpoint = json_pack("{sisiss}", "first", 1, "seq", 2, "hash",
                                   event_hash(first.text, SECOND_EVENT).text);
    checkpoint_sign(checkpoint, authority.key, authority.cert);
    AUTO_JSON json_t *line =
        json_pack("{sissso}", "seq", 1, "hash", first.text, EXPORT_CHECKPOINT, checkpoint);
    first_line = json_encode(line);
}

static void only_the_signed_events_pass(struct piece rest)
{
    AUTO_ERROR struct error err = {0};
    AUTO_WALK struct walk walk = {0};
    AUTO_BUF struct buf file = {0};
    buf_printf(&file, "%s\n", first_line);
    buf_add_bytes(&file, rest.bytes, rest.length);
    const char *path = fuzz_file((struct piece){file.data, file.length});
    AUTO_JSON json_t *checkpoint = exported_check(&walk, path, trusted, (struct observer){0}, &err);
    if (!fuzz_outcome(checkpoint, &err) || walk.fault_count)
        return;
    AUTO_JSON json_t *event = json_loadb(rest.bytes, rest.length, 0, NULL);
    AUTO_JSON json_t *signed_for = json_loads(SECOND_EVENT, 0, NULL);
    json_object_del(event, "hash");
    REQUIRE(json_equal(event, signed_for));
}

static void the_portal_takes_each_call_that_is_read(struct piece content)
{
    AUTO_ERROR struct error err = {0};
    struct objects objects = {.input = input_open(fuzz_file(content), &err)};
    for (json_t *entry; objects.input && objects_next(&objects, &entry, &err) == RECORD_READ;) {
        AUTO_JSON json_t *call = NULL;
        if (fuzz_outcome(model_call_from_entry(entry, &call, &err), &err) && call)
            REQUIRE(model_call_is_sound(call));
        json_decref(entry);
    }
    input_close(objects.input);
}

void fuzz(struct piece input)
{
    if (!first_line)
        sign_first_line();
    if (strstr(input.bytes, "seq")) /* checking a signature is slow */
        only_the_signed_events_pass(input);
    the_portal_takes_each_call_that_is_read(input);
}
