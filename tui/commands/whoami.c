#include "tui/commands/handlers.h"
#include "tui/describe/describe.h"

static void on_identity(struct invocation *invocation, json_t *me)
{
    AUTO_FREE char *roles = json_display(json_object_get(me, "roles"));
    AUTO_FREE char *teams = json_display(json_object_get(me, "teams"));
    AUTO_SHEET struct sheet sheet = {0};
    sheet_fact(&sheet, "Email", TONE_STRONG, "%s", json_text(me, "email"));
    sheet_fact(&sheet, "Roles", TONE_PLAIN, "%s", roles);
    sheet_fact(&sheet, "Teams", TONE_PLAIN, "%s", teams);
    sheet_fact(&sheet, "Holder", TONE_PLAIN, "%s %s", json_text(me, "kind"), json_text(me, "id"));
    describe_certificate(&sheet, me, api_now(invocation->api));
    sheet_fact(&sheet, "Portal", TONE_PLAIN, "%s", invocation->api->identity->portal);
    sheet_fact(&sheet, "", TONE_PLAIN, "%s", json_text(me, "portal_name"));
    invocation_succeed(invocation, &(struct outcome){.value = me, .sheet = &sheet});
}

void run_whoami(struct invocation *invocation)
{
    invocation_send(invocation, (struct api_request){.path = "/v1/whoami"}, on_identity);
}
