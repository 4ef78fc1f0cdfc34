#include "portal/diagnosis/causes.h"

#include "base/text.h"

#include <string.h>

#define TRY_AGAIN "Then try again."

/* In a text, {email}, {device}, {reference}, {vm} and {address} stand for the person's. */
static const struct {
    const char *name;
    const char *say;
    const char *fix;
    bool must_enroll; /* how to do that is added to both */
} causes[] = {
    [CAUSE_NONE] =
        {"none",
         "Everything looks right from here. Please open a terminal, type sandbox-connect "
         "ssh, and read me what it says.",
         .fix = ""},
    [CAUSE_PORTAL] =
        {"",
         "Nobody can connect just now, while we recover from a fault of ours. Please try again "
         "later.",
         .fix = ""},
    [CAUSE_UNKNOWN_PERSON] =
        {"unknown_person", "I can't find you under that address. Could you spell your work email?",
         .fix = "If it is right: users add {email}"},
    [CAUSE_SUSPENDED] =
        {"suspended",
         "Your access has been paused. Only the security team can turn it back on, so "
         "I'll pass this to them.",
         .fix = "Security decides: users restore {email}"},
    [CAUSE_OFFBOARDED] =
        {"offboarded",
         "Our records say that you have left. If that is wrong, your manager needs to "
         "tell the security team.",
         .fix = "Security decides: users restore {email}"},
    [CAUSE_PROVISIONING_FAILED] = {"provisioning_failed",
                                   "Setting up your sandbox did not finish. That is ours to mend.",
                                   .fix = "An admin mends that, and runs: users provision {email}"},
    [CAUSE_NEVER_ENROLLED] = {"never_enrolled", "Your laptop has not been set up yet.", "", true},
    [CAUSE_INVITE_UNUSED] =
        {"invite_unused",
         "We sent you a command that starts with sandbox-connect enroll. Please "
         "paste all of it into a terminal on your laptop.",
         .fix = "If they have lost it: users invite {email}"},
    [CAUSE_SIGN_IN_UNFINISHED] =
        {"sign_in_unfinished",
         "Your laptop is waiting for you to sign in. Please open the link that "
         "the terminal shows, in a browser on that same laptop.",
         .fix = ""},
    [CAUSE_SIGN_IN_FAILED] = {"sign_in_failed", "Setting up your laptop did not finish.", "", true},
    [CAUSE_SECRET_UNCHECKED] =
        {"secret_unchecked",
         "We know that it was you, but your laptop never finished its part. Leave "
         "the terminal open, and do every step on that same laptop.",
         "", true},
    [CAUSE_AWAITING_APPROVAL] =
        {"awaiting_approval",
         "The security team has to approve this laptop. Please leave the terminal "
         "open, and read me the reference that it shows.",
         .fix = "If they read out {reference}, security runs: enrollments approve {reference}"},
    [CAUSE_NOT_APPROVED] = {"not_approved",
                            "This laptop needs the security team's approval, and the wait ran out.",
                            "Have security ready to approve the new reference.", true},
    [CAUSE_HELD] =
        {"held",
         "This laptop is on hold, in case it was lost. We need to be sure that you have it "
         "before we turn it back on.",
         .fix = "Once you are sure, whoever held it runs: devices release {device}"},
    [CAUSE_REVOKED] = {"revoked",
                       "This laptop has been blocked, and I cannot undo that. I'll pass this to "
                       "the security team, who will get in touch with you.",
                       .fix = "The caller may not be its owner. Once security is sure of who has "
                              "it, they approve a new sign-in, or run: users invite {email}"},
    [CAUSE_ASLEEP] =
        {"asleep",
         "Nothing is broken: your laptop was asleep or offline for so long that its pass ran out.",
         "", true},
    [CAUSE_LAPSED] = {"expired_after_failed_renewal",
                      "Your laptop could not renew its pass, and now that has run out.",
                      "If it happens again, have them read you what sandbox-connect renew says.",
                      true},
    [CAUSE_CLOCK] =
        {"clock",
         "Your laptop's date or time is wrong. Please open its date and time settings, and set "
         "them to automatic. " TRY_AGAIN,
         .fix = ""},
    [CAUSE_SIGN_IN_DUE] = {"sign_in_due", "It is time to prove again that it's you.", "", true},
    [CAUSE_RENEWAL_FAILING] =
        {"renewal_failing",
         "Your laptop is online, but cannot renew its pass. Please open a terminal, type "
         "sandbox-connect renew, and read me what it says.",
         .fix = "The usual cause is a full disk, or a folder that it may not write."},
    [CAUSE_NO_VM] = {"no_vm", "Your laptop is fine, but you have no sandbox yet. I'll ask for one.",
                     .fix = "An admin runs: vms add NAME --user {email} --address HOST:PORT"},
    [CAUSE_VM_NOT_JOINED] = {"vm_not_joined",
                             "Your laptop is fine, but your sandbox is still being set up.",
                             .fix = "An admin runs the sandbox-agent join command on {vm}."},
    [CAUSE_VM_STOPPED] =
        {"vm_stopped",
         "Your laptop is fine, but your sandbox is switched off. Once it is on, try again.",
         .fix = "Helpdesk runs: vms start {vm}"},
    [CAUSE_VM_FAILED] =
        {"vm_failed",
         "Your laptop is fine, but your sandbox failed to start. That is ours to mend.",
         .fix = "An admin reads the log of sandbox-agent on {vm}."},
    [CAUSE_VM_OVER_DISK_LIMIT] =
        {"vm_over_disk_limit",
         "Your sandbox holds more files than it may, so programs that write are paused. Please "
         "connect again and delete some files. The programs then go on by themselves.",
         .fix = "Or an admin raises the limit: vms limit {vm} --disk MB"},
    [CAUSE_VM_DISK_FULL] =
        {"vm_disk_full",
         "Your laptop is fine, but the machine that runs your sandbox is out of disk space. That "
         "is ours to mend. It helps if you can delete some files there.",
         .fix = "An admin frees some space on the host of {vm}."},
    [CAUSE_AGENT_SILENT] =
        {"agent_silent",
         "Your laptop is fine, but we have lost contact with your sandbox. That is ours "
         "to mend, and your files stay where they are.",
         .fix = "An admin checks that {vm} is up, and that sandbox-agent runs on it and can reach "
                "the portal."},
    [CAUSE_SSH_REFUSED] =
        {"ssh_refused",
         "Your last try was turned down, but nothing is in the way now. Please type "
         "sandbox-connect ssh {vm}",
         .fix = ""},
    [CAUSE_VM_NOT_REACHED] =
        {"vm_not_reached",
         "Your laptop reaches us, but not your sandbox. Please check that you are on the "
         "office network or the VPN. " TRY_AGAIN,
         .fix = "Check that laptops can reach {address}, and that the agent listens there."},
    [CAUSE_BUDGET_SPENT] =
        {"budget_spent",
         "Your sandbox and your files are fine, but this month's budget for Claude is spent. It "
         "works again as soon as your manager raises that.",
         .fix = "Their manager raises it with: spend budget"},
};

const char *cause_name(enum cause cause)
{
    return causes[cause].name;
}

/* A laptop goes by its id, since it chose its own name and these commands get pasted. */
static char *fill_in(const char *text, const char *more, const struct facts *facts)
{
    const char *const values[][2] = {{"{email}", facts->email},
                                     {"{device}", json_text(facts->device, "id")},
                                     {"{reference}", json_text(facts->attempt, "reference")},
                                     {"{vm}", json_text(facts->vm, "name")},
                                     {"{address}", json_text(facts->vm, "address")}};
    AUTO_FREE char *whole = xasprintf("%s%s%s", text, *text && *more ? " " : "", more);
    return text_fill(whole, values, COUNT(values));
}

char *cause_say(enum cause cause, const struct facts *facts)
{
    const char *how =
        !facts->portal->provider ? "We'll send you a command to paste into a terminal on it."
        : facts->device ? "Please open a terminal, type sandbox-connect enroll, and sign in "
                          "with your work account."
                        : "Please run the sandbox-connect enroll command from your set-up "
                          "instructions, and sign in with your work account.";
    return fill_in(causes[cause].say, causes[cause].must_enroll ? how : "", facts);
}

char *cause_fix(enum cause cause, const struct facts *facts)
{
    if (cause == CAUSE_PORTAL)
        return xstrdup(json_text(facts->condition, "fix"));
    if (cause == CAUSE_VM_STOPPED && text_equal(json_text(facts->vm, "who_can_start"), "security"))
        return fill_in("Security or an admin runs: vms start {vm}", "", facts);
    if (cause == CAUSE_NO_VM && *facts->portal->settings.google.folder)
        return fill_in("An admin runs: users provision {email}", "", facts);
    const char *how =
        facts->device ? "Security runs: users invite {email}" : "Run: users invite {email}";
    const bool by_invite = causes[cause].must_enroll && !facts->portal->provider;
    return fill_in(causes[cause].fix, by_invite ? how : "", facts);
}
