/* What `doctor` checks. A check is a function here and a row in tui/doctor/commands.c. */
#pragma once

#include "base/buf.h"
#include "base/json.h"
#include "base/net/http.h"
#include "tui/settings.h"

/* One call to the portal that shows no certificate, and so how far any call gets. */
struct probe {
    bool made;
    enum http_stage failed_at;
    bool by_proxy;
    struct error error;
    int64_t skew; /* by which this machine's clock is ahead */
    bool has_time;
};

/* What earlier checks leave for later ones. */
struct checkup {
    const struct arguments *arguments;
    struct setup setup;
    struct identity identity;
    struct probe probe;
};

enum verdict {
    VERDICT_OK,
    VERDICT_WARNING,
    VERDICT_FAILED,
    VERDICT_SKIPPED,
    VERDICT_UNKNOWN, /* it was tried, and gave no answer */
};

/* For VERDICT_OK it says what it found. Otherwise it sets the error, whose next step is the fix. */
typedef enum verdict check_fn(struct checkup *checkup, struct buf *found, struct error *err);

/* files.c */
check_fn check_config, check_permissions, check_key, check_dates;

/* network.c */
check_fn check_proxy, check_lookup, check_connection, check_tls, check_local_clock, check_role;

/* portal.c */
check_fn check_restore;

/* Rows of {check, status, detail, fix} for the portal's other conditions. The caller owns them. */
json_t *checks_of_portal(const struct checkup *checkup);

/* google.c: rows of {check, status, detail, fix} that the portal has checked, which the caller
 * owns. NULL for a role that may not ask. */
json_t *checks_of_google(const struct checkup *checkup);
