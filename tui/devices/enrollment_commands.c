/* Approving a sign-in that follows a revoke or hold. */
#include "tui/command/handlers.h"

static void on_approved(struct invocation *invocation, json_t *row)
{
    AUTO_FREE char *summary = xasprintf("Approved %s: %s of %s, at %s, can now finish enrolling.",
                                        json_text(row, "reference"), json_text(row, "name"),
                                        json_text(row, "user"), json_text(row, "address"));
    invocation_succeed(invocation,
                       &(struct outcome){&enrollments_resource, row, .summary = summary});
}

void run_enrollments_approve(struct invocation *invocation)
{
    AUTO_FREE char *path = api_path("enrollments", invocation_operand(invocation), "/approve");
    AUTO_JSON json_t *body = json_object();
    invocation_send(invocation, (struct api_request){path, body, .effect = API_CHANGES_ONCE},
                    on_approved);
}
