/* A vm whose sessions are to use its attached account. Nothing here calls the metadata server: the
 * test only reads what the agent has set up. */
#include "tests/support/laptop.h"
#include "tests/support/net/network.h"

#define SETTINGS "cat /etc/claude-code/managed-settings.json"

static void claude_code_is_set_to_pass_the_proxy_for_its_tokens_only_when_asked(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "mbp");
    assert_lacks(laptop_output(&laptop, SETTINGS), "metadata.google.internal");
    vm_stop(vm);
    vm_configure(vm, "attached_account", "on");
    vm_start(vm);
    const char *settings = laptop_output(&laptop, SETTINGS);
    assert_contains(settings, "metadata.google.internal");
    assert_lacks(settings, "GOOGLE_APPLICATION_CREDENTIALS");
}

int main(void)
{
    network_make_private("127.0.0.1 localhost\n"); /* so that the firewall is raised */
    const struct CMUnitTest tests[] = {
        VM_TEST(claude_code_is_set_to_pass_the_proxy_for_its_tokens_only_when_asked),
    };
    return VM_RUN_IN_MODES(tests, "vm");
}
