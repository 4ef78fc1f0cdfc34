/* portal.conf. Its keys are part of the interface: add to them, never rename one. */
#pragma once

#include "base/config.h"
#include "portal/google/settings.h"

struct settings {
    char *path; /* of the file, for config_blame */

    char *name;
    char *listen;
    char *hosts;
    char *url;
    char *metrics_listen; /* "" for no metrics */
    char *log_level;
    char *sign_in_url;
    char *sign_in_cert_file;
    char *sign_in_key_file;
    int64_t server_certificate_life;
    int64_t device_certificate_life;
    int64_t staff_certificate_life;
    char *staff_ca_file;
    int64_t invite_life;
    int64_t enrollment_life;
    int64_t approval_life;
    char *oidc_issuer; /* "" for a portal with no provider */
    char *oidc_client_id;
    char *oidc_client_secret;
    char *oidc_client_secret_file;
    char *oidc_email_claim;
    char *oidc_ca_file;
    char *admit_domains;
    char *invites; /* see settings_allow_invites */
    int64_t sign_in_every;
    int64_t anonymous_rate;
    int64_t anonymous_log_rate;
    int64_t max_anonymous_attempts;
    int64_t enrollment_retention;
    int64_t session_retention;
    int64_t max_sessions_kept;
    int64_t vm_certificate_life;
    int64_t lease;
    char *file_transfer;
    bool forwarding;
    char *egress;
    char *egress_hosts;
    char *package_mirrors;
    char *claude_location; /* "" for the first that is allowed */
    bool claude_fence;
    char *google_domain;
    int64_t idle_stop;
    int64_t set_aside_retention;
    char *sandbox_memory_mb; /* both are a number, or "auto" */
    char *sandbox_disk_mb;
    int64_t sandbox_cpus;
    int64_t sandbox_processes;
    int64_t outflow_alert_mb;
    char *allowed_locations;
    char *usd_rate;
    char *webhook_url;
    char *webhook_url_file;
    bool webhook_amounts;
    bool webhook_text_only;
    int64_t refusal_window;
    int64_t checkpoint_every;
    int64_t request_timeout;
    int64_t max_connections;
    int64_t max_strangers;
    int64_t max_per_holder;
    int64_t disk_reserve_mb;
    struct google_settings google;
};

extern const struct config_key settings_keys[];

#define HOST_SEPARATORS ", "
bool settings_check_hosts(const char *text, struct error *err);

/* Also checks what no key can check alone. Call settings_free whatever the result. */
bool settings_load(struct settings *settings, const char *path, struct error *err);
void settings_free(struct settings *settings);

bool settings_allow_invites(const struct settings *settings);

/* Where browsers reach the portal. */
const char *settings_browser_url(const struct settings *settings);
