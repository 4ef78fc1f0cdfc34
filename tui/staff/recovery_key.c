/* Proving that one holds the key that opens the portal's backups. */
#include "api/model/recovery_key.h"
#include "base/file.h"
#include "base/text.h"
#include "tui/staff/staff.h"

static void on_proved(struct invocation *invocation, json_t *reply)
{
    AUTO_FREE char *summary =
        xasprintf("You hold recovery key %s, and that is on record.", json_text(reply, "key"));
    AUTO_SHEET struct sheet sheet = {0};
    sheet_text(&sheet, TONE_PLAIN,
               "Keep it apart from the backups. The Overview asks again in a year.");
    invocation_succeed(
        invocation,
        &(struct outcome){.value = reply, .sheet = &sheet, .summary = summary, .brief = true});
}

static void on_portal_time(struct invocation *invocation, json_t *me)
{
    const char *path = invocation_operand(invocation);
    AUTO_ERROR struct error err = {0};
    AUTO_KEY EVP_PKEY *key = NULL;
    if (invocation->reporter->owns_terminal && (text_equal(path, "-") || !file_is_ordinary(path))) {
        error_set(&err, ERROR_USAGE, "%s is not a file", path);
        error_set_next(&err,
                       "Name the file that holds the key. To pipe it in, run this from a shell.");
    } else {
        key = recovery_key_read_private(path, &err);
    }
    if (!key) {
        invocation_finish(invocation, &err);
        return;
    }
    AUTO_JSON json_t *proof = recovery_proof_make(key, json_time(me, "portal_time"));
    invocation_send(invocation, (struct api_request){"/v1/recovery-key/prove", .body = proof},
                    on_proved);
}

/* The proof is dated by the portal's clock, so that a wrong clock here does not void it. */
static void run_recovery_key_prove(struct invocation *invocation)
{
    invocation_send(invocation, (struct api_request){.path = "/v1/whoami"}, on_portal_time);
}

const struct command recovery_key_prove_command = {
    "recovery-key prove",     "FILE",    "prove that you hold the key to the backups",
    run_recovery_key_prove,   TAKES_ONE, .permit = PERMIT_PROVE_RECOVERY_KEY,
    .traits = COMMAND_CHANGES};
