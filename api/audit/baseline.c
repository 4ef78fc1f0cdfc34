#include "api/audit/baseline.h"

#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_HASHES = 8192
};

static char *path_for(const char *fingerprint)
{
    AUTO_FREE char *name =
        xasprintf("sandbox-admin/checkpoints/%s.json", fingerprint + strlen("sha256:"));
    return path_in_home("XDG_STATE_HOME", ".local/state", name);
}

char *baseline_usual_path(const json_t *checkpoint, const char *retired, struct error *err)
{
    char *path = path_for(json_text(checkpoint, "authority"));
    AUTO(signers_free) struct signers earlier = signers_read(retired);
    for (size_t i = 0; path && !file_exists(path) && i < earlier.fingerprints.count; i++) {
        AUTO_FREE char *older = path_for(earlier.fingerprints.items[i]);
        if (file_exists(older))
            string_set(&path, older);
    }
    if (!path) {
        error_set(err, ERROR_USAGE, "there is no home folder to keep the checkpoint in");
        error_set_next(err, "Name a file with --checkpoint.");
    }
    return path;
}

bool baseline_load(struct baseline *baseline, const char *path, const struct signers *signers,
                   struct error *err)
{
    if (!file_exists(path))
        return true;
    if (!file_is_ordinary(path))
        return fail(err, ERROR_USAGE, "%s is not a file", path);
    AUTO_FREE char *text = file_read(path, err);
    if (!text)
        return false;
    AUTO_JSON json_t *saved = json_loads(text, 0, NULL);
    json_keep(&baseline->checkpoint, json_object_get(saved, "checkpoint"));
    json_keep(&baseline->hashes, json_object_get(saved, "hashes"));
    baseline->stride = json_number(saved, "stride");
    if (baseline->stride > 0 && checkpoint_check(baseline->checkpoint, signers) == SIGNATURE_GOOD)
        return true;
    error_set(err, ERROR_FAILED, "%s holds no checkpoint of this portal's", path);
    return advise(err, "It was left alone. Name another with --checkpoint, or add --forget.");
}

const char *baseline_hash(const struct baseline *baseline, int64_t seq)
{
    if (baseline->checkpoint && seq == json_number(baseline->checkpoint, "seq"))
        return json_text(baseline->checkpoint, "hash");
    if (!baseline->checkpoint || seq % baseline->stride != 0)
        return NULL;
    return json_string_value(
        json_array_get(baseline->hashes, (size_t)(seq / baseline->stride) - 1));
}

struct baseline baseline_begin(json_t *checkpoint)
{
    return (struct baseline){json_incref(checkpoint),
                             json_number(checkpoint, "seq") / MOST_HASHES + 1, json_array()};
}

void baseline_note(struct baseline *baseline, int64_t seq, const char *hash)
{
    if (seq % baseline->stride != 0 || seq > json_number(baseline->checkpoint, "seq"))
        return;
    while ((int64_t)json_array_size(baseline->hashes) < seq / baseline->stride - 1)
        json_array_append_new(baseline->hashes, json_null());
    json_array_append_new(baseline->hashes, json_from_text(hash));
}

bool baseline_save(const struct baseline *baseline, const char *path, struct error *err)
{
    AUTO_JSON json_t *saved = json_pack("{sOsIsO}", "checkpoint", baseline->checkpoint, "stride",
                                        (json_int_t)baseline->stride, "hashes", baseline->hashes);
    AUTO_FREE char *text = json_encode_safe(saved, true);
    AUTO_FREE char *copy = xstrdup(path);
    return folder_create(dirname(copy), err) && file_write(path, text, FILE_PRIVATE, err);
}

char *baseline_set_aside(const char *path, struct error *err)
{
    AUTO_FREE char *aside = xasprintf("%s.until-%" PRId64, path, clock_now());
    if (rename(path, aside) == 0)
        return string_take(&aside);
    error_set(err, ERROR_FAILED, "cannot rename %s: %s", path, strerror(errno));
    return NULL;
}

void baseline_free(struct baseline *baseline)
{
    json_release(&baseline->checkpoint);
    json_release(&baseline->hashes);
}
