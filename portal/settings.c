#include "portal/settings.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/net/url.h"
#include "base/text.h"
#include "portal/ca/authority.h"
#include "portal/spend/locations.h"
#include "portal/spend/rate.h"
#include "portal/vms/policy.h"
#include "portal/webhook/webhook.h"

#include <arpa/inet.h>
#include <string.h>

#define KEY(member, kind) #member, kind, offsetof(struct settings, member)
#define GOOGLE(member, kind) "google_" #member, kind, offsetof(struct settings, google.member)
#define GOOGLE_URL(name, api)                                                                      \
    "google_" #name "_url", CONFIG_TEXT, offsetof(struct settings, google.urls[api])

static bool check_listen(const char *text, struct error *err)
{
    struct endpoint endpoint;
    return endpoint_parse(text, &endpoint, err);
}

static bool check_metrics_listen(const char *text, struct error *err)
{
    struct endpoint endpoint;
    struct in6_addr address;
    if (endpoint_parse(text, &endpoint, err) && endpoint.port &&
        inet_pton(strchr(endpoint.host, ':') ? AF_INET6 : AF_INET, endpoint.host, &address) == 1)
        return true;
    error_set(err, ERROR_USAGE, "\"%s\" is not an IP address and a port", text);
    return advise(err, "Write it like 127.0.0.1:9464 or [::1]:9464.");
}

bool settings_check_hosts(const char *text, struct error *err)
{
    AUTO_STRLIST struct strlist hosts = {0};
    strlist_split(&hosts, text, HOST_SEPARATORS);
    size_t valid = 0;
    while (valid < hosts.count && host_is_valid(hosts.items[valid]))
        valid++;
    if (valid > 0 && valid == hosts.count)
        return true;
    error_set(err, ERROR_USAGE, "\"%s\" is not a host name or IP address",
              hosts.count ? hosts.items[valid] : text);
    return advise(err, "Write it like portal.example.com, with no scheme or port.");
}

static bool check_issuer(const char *text, struct error *err)
{
    if (url_is_protected(text) && !strchr(text, '?'))
        return true;
    error_set(err, ERROR_USAGE, "\"%s\" cannot be an issuer", text);
    return advise(err, "Write it like https://login.example.com. Plain http is for loopback only.");
}

static bool check_domains(const char *text, struct error *err)
{
    return settings_check_hosts(text, err) ||
           advise(err, "Write each domain like example.com, with no @ and no wildcard.");
}

static bool check_together(const struct settings *settings, struct error *err)
{
    const bool provider = *settings->oidc_issuer;
    const struct {
        bool broken;
        const char *keys, *cause, *next;
    } rules[] = {
        {provider && !*settings->oidc_client_id, "oidc_issuer",
         "oidc_issuer is set, but oidc_client_id is not",
         "Set it to the id that the provider gave the portal."},
        {provider && !*settings->url, "oidc_issuer", "oidc_issuer is set, but url is not",
         "Set it to the address at which browsers reach the portal."},
        {*settings->oidc_client_secret && *settings->oidc_client_secret_file,
         "oidc_client_secret oidc_client_secret_file",
         "oidc_client_secret and oidc_client_secret_file are both set", "Keep one of the two."},
        {!provider && (*settings->oidc_client_id || *settings->admit_domains),
         "oidc_client_id admit_domains",
         "oidc_client_id or admit_domains is set, but oidc_issuer is not",
         "Set it to the provider's issuer."},
    };
    for (size_t i = 0; i < COUNT(rules); i++) {
        if (rules[i].broken) {
            error_set(err, ERROR_FAILED, "%s", rules[i].cause);
            error_set_next(err, "%s", rules[i].next);
            return config_blame(err, settings->path, rules[i].keys);
        }
    }
    return policy_check_settings(settings, err);
}

bool settings_load(struct settings *settings, const char *path, struct error *err)
{
    settings->path = xstrdup(path);
    return config_load(settings_keys, path, settings, err) && check_together(settings, err);
}

void settings_free(struct settings *settings)
{
    config_free(settings_keys, settings);
    string_release(&settings->path);
}

bool settings_allow_invites(const struct settings *settings)
{
    return text_equal(settings->invites, "auto") ? !*settings->oidc_issuer
                                                 : text_equal(settings->invites, "on");
}

const char *settings_browser_url(const struct settings *settings)
{
    return *settings->sign_in_url ? settings->sign_in_url : settings->url;
}

const struct config_key settings_keys[] = {
    {KEY(name, CONFIG_TEXT), "",
     .help = "What the console's header calls this portal, such as prod."},
    {KEY(listen, CONFIG_TEXT), "127.0.0.1:8443", .check = check_listen,
     .help = "Where to listen. 0.0.0.0:8443 takes calls from other machines."},
    {KEY(hosts, CONFIG_TEXT), "localhost, 127.0.0.1", .check = settings_check_hosts,
     .help = "The names and addresses that the portal's certificate is for."},
    {KEY(url, CONFIG_TEXT), "", .check = url_check_portal,
     .help = "The address at which laptops and browsers reach the portal. Sign-in needs it."},
    {KEY(metrics_listen, CONFIG_TEXT), "", .check = check_metrics_listen,
     .help = "Where to serve metrics, in plain HTTP to whoever connects, like 127.0.0.1:9464."},
    {KEY(log_level, CONFIG_TEXT), "info", .choices = LOG_LEVEL_NAMES, .help = LOG_LEVEL_HELP},
    {KEY(sign_in_url, CONFIG_TEXT), "", .check = url_check_portal,
     .help = "Another name of the portal, for browsers alone. It needs the next two."},
    {KEY(sign_in_cert_file, CONFIG_TEXT), "",
     .help = "Your organisation's certificate for that name, and its issuers."},
    {KEY(sign_in_key_file, CONFIG_TEXT), "",
     .help = "Its key. Both files are read again when they are replaced."},
    {KEY(server_certificate_life, CONFIG_SPAN), "90d", .least = 4 * SECOND, .most = 397 * DAY,
     .help = "How long the portal's own certificate lasts. It renews it at half of that."},
    {KEY(device_certificate_life, CONFIG_SPAN), "24h", .least = SECOND, .most = 7 * DAY,
     .help = "How long a laptop's certificate lasts."},
    {KEY(staff_certificate_life, CONFIG_SPAN), "90d", .least = SECOND, .most = 397 * DAY,
     .help = "How long an admin certificate lasts."},
    {KEY(staff_ca_file, CONFIG_TEXT), "",
     .help = "Your own authorities, whose certificates (smart cards) an admin may map to a role."},
    {KEY(invite_life, CONFIG_SPAN), "3d", .least = SECOND, .most = 30 * DAY,
     .help = "How long an unused invite, join token or grant of a role lasts."},
    {KEY(enrollment_life, CONFIG_SPAN), "10m", .least = SECOND, .most = 10 * MINUTE,
     .help = "How long a laptop has to finish enrolling."},
    {KEY(approval_life, CONFIG_SPAN), "1h", .least = SECOND, .most = DAY,
     .help = "How long a sign-in that needs approval waits for it."},
    {KEY(oidc_issuer, CONFIG_TEXT), "", .check = check_issuer,
     .help = "The OpenID Connect provider that people sign in with, exactly as it names itself."},
    {KEY(oidc_client_id, CONFIG_TEXT), "",
     .help = "The portal's id there. Its redirect URI is url followed by /v1/sign-in/callback."},
    {KEY(oidc_client_secret, CONFIG_TEXT), "", .help = "The portal's secret there, if it has one."},
    {KEY(oidc_client_secret_file, CONFIG_TEXT), "", .help = "Or a file that holds the secret."},
    {KEY(oidc_email_claim, CONFIG_TEXT), "email",
     .help = "The claim that names a person. email counts only if verified; any other, as it is."},
    {KEY(oidc_ca_file, CONFIG_TEXT), "",
     .help = "The authorities to trust for the provider, in place of the system's."},
    {KEY(admit_domains, CONFIG_TEXT), "", .check = check_domains,
     .help = "Whoever signs in with an address in one of these domains becomes a user."},
    {KEY(invites, CONFIG_TEXT), "auto", .choices = "on off auto",
     .help = "Whether invites work: on, off, or auto for only while there is no provider."},
    {KEY(sign_in_every, CONFIG_SPAN), "30d", .least = SECOND, .most = 397 * DAY,
     .help = "With a provider, a laptop renews for this long after its last sign-in."},
    {KEY(anonymous_rate, CONFIG_NUMBER), "6000", .least = 1, .most = 1000000,
     .help = "Requests a minute from one address to the routes that need no certificate."},
    {KEY(anonymous_log_rate, CONFIG_NUMBER), "1000", .least = 1, .most = 100000000,
     .help = "Requests an hour with no certificate that are audit events. The rest are counted."},
    {KEY(max_anonymous_attempts, CONFIG_NUMBER), "5000", .least = 10, .most = 100000,
     .help =
         "Enrollment attempts that are kept with no certificate, invite or sign-in behind them."},
    {KEY(enrollment_retention, CONFIG_SPAN), "90d", .least = 30 * DAY, .most = 36500 * DAY,
     .help = "How long an enrollment attempt or an invite is kept after it has expired."},
    {KEY(session_retention, CONFIG_SPAN), "400d", .least = 30 * DAY, .most = 36500 * DAY,
     .help = "How long an SSH session is listed after its end. Its audit events stay."},
    {KEY(max_sessions_kept, CONFIG_NUMBER), "10000000", .least = 1, .most = 1000000000,
     .help = "Beyond this many sessions, the oldest are deleted sooner."},
    {KEY(vm_certificate_life, CONFIG_SPAN), "7d", .least = SECOND, .most = 90 * DAY,
     .help = "How long a VM's certificates last. Its agent renews them."},
    {KEY(lease, CONFIG_SPAN), "10s", .least = 0, .most = HOUR,
     .help = "A VM that has not heard from the portal for this long pauses SSH. 0 turns that off."},
    {KEY(file_transfer, CONFIG_TEXT), "upload", .choices = "off upload both",
     .help = "What sftp and scp may do: off, upload or both."},
    {KEY(forwarding, CONFIG_SWITCH), "off", .help = "Whether ssh may forward ports: on or off."},
    {KEY(egress, CONFIG_TEXT), "model", .choices = "none model packages named open",
     .help = "What a sandbox may reach, unless it has a level of its own."},
    {KEY(egress_hosts, CONFIG_TEXT), "", .check = policy_check_hosts,
     .help = "Hosts that every sandbox may reach from the level named on, as HOST[:PORT]."},
    {KEY(package_mirrors, CONFIG_TEXT), "", .check = policy_check_hosts,
     .help = "The hosts that the level packages adds, as HOST[:PORT]."},
    {KEY(claude_location, CONFIG_TEXT), "", .check = locations_check,
     .help = "The allowed location that Claude Code is set to use, if not the first."},
    {KEY(claude_fence, CONFIG_SWITCH), "off",
     .help = "Whether Claude Code must also put its own sandbox around each command."},
    {KEY(google_domain, CONFIG_TEXT), "googleapis.com", .check = check_domains,
     .help = "The domain of Google's APIs, under which the level model allows hosts."},
    {KEY(idle_stop, CONFIG_SPAN), "8h", .least = 0, .most = 365 * DAY,
     .help = "A sandbox that has been idle for this long is stopped. 0 turns that off."},
    {KEY(set_aside_retention, CONFIG_SPAN), "30d", .least = SECOND, .most = 3650 * DAY,
     .help = "How long an ephemeral home that was set aside is kept on its host."},
    {KEY(sandbox_memory_mb, CONFIG_TEXT), "auto", .check = policy_check_size,
     .help = "The memory that a sandbox may use. With auto, a container gets half of its host's.\n"
             "# 0 is no limit, here and in the next three."},
    {KEY(sandbox_disk_mb, CONFIG_TEXT), "auto", .check = policy_check_size,
     .help =
         "The disk space that it may use. With auto, a container gets a quarter of its host's."},
    {KEY(sandbox_cpus, CONFIG_NUMBER), "0", .least = 0, .most = 4096,
     .help = "How many cores' worth of time it may use."},
    {KEY(sandbox_processes, CONFIG_NUMBER), "4096", .least = 0, .most = 4000000,
     .help = "How many processes and threads it may have."},
    {KEY(outflow_alert_mb, CONFIG_NUMBER), "100", .least = 0, .most = 1000000,
     .help = "Alert when a laptop takes this many MB out of VMs in an hour. 0 turns that off."},
    {KEY(allowed_locations, CONFIG_TEXT), "eu", .check = locations_check,
     .help = "Where models may be used. eu stands for every location in the European Union."},
    {KEY(usd_rate, CONFIG_TEXT), "", .check = rate_check,
     .help = "What a US dollar of estimates is worth, like EUR 0.92, if the bill does not say."},
    {KEY(webhook_url, CONFIG_TEXT), "", .check = webhook_check_url,
     .help = "Where to post security and budget alerts, such as a chat service's webhook."},
    {KEY(webhook_url_file, CONFIG_TEXT), "", .help = "Or a file that holds that address."},
    {KEY(webhook_text_only, CONFIG_SWITCH), "off",
     .help = "Whether to post only the text, for a service that refuses other members."},
    {KEY(webhook_amounts, CONFIG_SWITCH), "off",
     .help = "Whether those posts name amounts: on only if all who read them may see money."},
    {KEY(refusal_window, CONFIG_SPAN), "60s", .least = SECOND, .most = HOUR,
     .help = "Repeats of a refusal within this time are logged as one event."},
    {KEY(checkpoint_every, CONFIG_SPAN), "5m", .least = SECOND, .most = DAY,
     .help = "How often the audit log is signed, if it has grown."},
    {KEY(request_timeout, CONFIG_SPAN), "60s", .least = SECOND, .most = 10 * MINUTE,
     .help = "A connection that takes longer to send a request or read a reply is closed."},
    {KEY(max_connections, CONFIG_NUMBER), "50000", .least = 16, .most = 10000000,
     .help = "Beyond this many open connections, each new one closes the least deserving."},
    {KEY(max_strangers, CONFIG_NUMBER), "8192", .least = 16, .most = 10000000,
     .help = "How many of them may have shown no valid certificate yet."},
    {KEY(max_per_holder, CONFIG_NUMBER), "256", .least = 8, .most = 10000000,
     .help = "How many of them one admin, laptop or VM may have."},
    {KEY(disk_reserve_mb, CONFIG_NUMBER), "32", .least = 0, .most = 4096,
     .help = "Room that is kept for revoking once the disk is full. 0 keeps none."},
    {GOOGLE(key_file, CONFIG_TEXT), "",
     .help = "A service account's key. This or the next turns Google Cloud on."},
    {GOOGLE(attached_account, CONFIG_SWITCH), "off",
     .help = "Whether to sign in as the account of the portal's own VM."},
    {GOOGLE(folder, CONFIG_TEXT), "", .check = google_check_folder,
     .help = "The folder for people's projects. Provisioning needs this and the next four."},
    {GOOGLE(billing_account, CONFIG_TEXT), "", .check = google_check_billing_account,
     .help = "The billing account that their projects are linked to."},
    {GOOGLE(zone, CONFIG_TEXT), "", .check = google_check_zone,
     .help = "Where their VMs are made."},
    {GOOGLE(subnetwork, CONFIG_TEXT), "", .check = google_check_subnetwork,
     .help = "The subnetwork of a Shared VPC that their VMs are on."},
    {GOOGLE(image, CONFIG_TEXT), "", .check = google_check_image,
     .help = "The image, or family of images, that their VMs start from."},
    {GOOGLE(install_script, CONFIG_TEXT), "",
     .help = "A script that installs the agent and Claude Code, if the image lacks them."},
    {GOOGLE(project_prefix, CONFIG_TEXT), "sbx-", .check = google_check_prefix,
     .help = "How a new project's id starts."},
    {GOOGLE(machine_type, CONFIG_TEXT), "e2-standard-4", .check = google_check_name,
     .help = "The size of a new VM."},
    {GOOGLE(disk_gb, CONFIG_NUMBER), "50", .least = 10, .most = 65536,
     .help = "The size of its disk."},
    {GOOGLE(vm_account, CONFIG_TEXT), "sandbox", .check = google_check_name,
     .help = "The login name on it."},
    {GOOGLE(vm_port, CONFIG_NUMBER), "2222", .least = 1, .most = 65535,
     .help = "The port that its agent listens on."},
    {GOOGLE(join_wait, CONFIG_SPAN), "20m", .least = SECOND, .most = DAY,
     .help = "How long its agent has to join."},
    {GOOGLE(status_every, CONFIG_SPAN), "5m", .least = SECOND, .most = DAY,
     .help = "How often each machine's status is read."},
    {GOOGLE(billing_table, CONFIG_TEXT), "", .check = google_check_table,
     .help = "The billing export in BigQuery, as PROJECT.DATASET.TABLE."},
    {GOOGLE(billing_every, CONFIG_SPAN), "1h", .least = SECOND, .most = 7 * DAY,
     .help = "How often it is pulled."},
    {GOOGLE(billing_max_mb, CONFIG_NUMBER), "10000", .least = 1, .most = 100000000,
     .help = "A query that would be billed for more fails."},
    {GOOGLE(logs, CONFIG_TEXT), "off", .check = google_check_logs,
     .help = "Where model calls are read: off, projects, or the name of one project or view."},
    {GOOGLE(logs_every, CONFIG_SPAN), "1m", .least = SECOND, .most = DAY,
     .help = "The pause between two polls of them."},
    {GOOGLE(logs_late, CONFIG_SPAN), "1h", .least = 10 * MINUTE, .most = 7 * DAY,
     .help = "How late an entry may reach Google and still be found."},
    {GOOGLE(logs_rate, CONFIG_NUMBER), "50", .least = 1, .most = 6000,
     .help = "Requests a minute for them. Google allows a project 60."},
    {GOOGLE_URL(token, API_TOKEN), "https://oauth2.googleapis.com", .check = google_check_url,
     .help = "The base URL for signing in with a key."},
    {GOOGLE_URL(metadata, API_METADATA), "http://metadata.google.internal",
     .check = google_check_metadata_url, .help = "The base URL for the metadata server."},
    {GOOGLE_URL(resourcemanager, API_PROJECTS), "https://cloudresourcemanager.googleapis.com",
     .check = google_check_url, .help = "The base URL for Resource Manager."},
    {GOOGLE_URL(billing, API_BILLING), "https://cloudbilling.googleapis.com",
     .check = google_check_url, .help = "The base URL for Cloud Billing."},
    {GOOGLE_URL(serviceusage, API_SERVICES), "https://serviceusage.googleapis.com",
     .check = google_check_url, .help = "The base URL for Service Usage."},
    {GOOGLE_URL(iam, API_IAM), "https://iam.googleapis.com", .check = google_check_url,
     .help = "The base URL for IAM."},
    {GOOGLE_URL(compute, API_COMPUTE), "https://compute.googleapis.com", .check = google_check_url,
     .help = "The base URL for Compute Engine."},
    {GOOGLE_URL(bigquery, API_BIGQUERY), "https://bigquery.googleapis.com",
     .check = google_check_url, .help = "The base URL for BigQuery."},
    {GOOGLE_URL(logging, API_LOGGING), "https://logging.googleapis.com", .check = google_check_url,
     .help = "The base URL for Cloud Logging."},
    {0},
};
