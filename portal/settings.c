#include "portal/settings.h"

#include "base/clock.h"
#include "base/url.h"
#include "portal/ca/authority.h"

#define KEY(member, kind) #member, kind, offsetof(struct settings, member)

static bool check_listen(const char *text, struct error *err)
{
    struct endpoint endpoint;
    return endpoint_parse(text, &endpoint, err);
}

static bool check_url(const char *text, struct error *err)
{
    AUTO_FREE char *url = url_of_portal(text, err);
    return url != NULL;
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

const struct config_key settings_keys[] = {
    {KEY(name, CONFIG_TEXT), "",
     .help = "What the console's header calls this portal, such as prod."},
    {KEY(listen, CONFIG_TEXT), "127.0.0.1:8443", .check = check_listen,
     .help = "Where to listen. 0.0.0.0:8443 takes calls from other machines."},
    {KEY(hosts, CONFIG_TEXT), "localhost, 127.0.0.1", .check = settings_check_hosts,
     .help = "The names and addresses that the portal's certificate is for."},
    {KEY(url, CONFIG_TEXT), "", .check = check_url,
     .help = "The address that invites give to laptops, if not the one that staff use."},
    {KEY(device_certificate_life, CONFIG_SPAN), "24h", .least = SECOND, .most = 7 * DAY,
     .help = "How long a laptop's certificate lasts."},
    {KEY(staff_certificate_life, CONFIG_SPAN), "90d", .least = SECOND, .most = 397 * DAY,
     .help = "How long an admin certificate lasts."},
    {KEY(invite_life, CONFIG_SPAN), "3d", .least = SECOND, .most = 30 * DAY,
     .help = "How long an unused invite or join token lasts."},
    {KEY(enrollment_life, CONFIG_SPAN), "10m", .least = SECOND, .most = 10 * MINUTE,
     .help = "How long a laptop has to finish enrolling."},
    {KEY(vm_certificate_life, CONFIG_SPAN), "7d", .least = SECOND, .most = 90 * DAY,
     .help = "How long a VM's certificates last. Its agent renews them."},
    {KEY(lease, CONFIG_SPAN), "10s", .least = 0, .most = HOUR,
     .help = "A VM that has not heard from the portal for this long pauses SSH. 0 turns that off."},
    {KEY(file_transfer, CONFIG_TEXT), "upload", .choices = "off upload both",
     .help = "What sftp and scp may do: off, upload or both."},
    {KEY(forwarding, CONFIG_SWITCH), "off", .help = "Whether ssh may forward ports: on or off."},
    {KEY(outflow_alert_mb, CONFIG_NUMBER), "100", .least = 0, .most = 1000000,
     .help = "Alert when a laptop takes this many MB out of VMs in an hour. 0 turns that off."},
    {KEY(refusal_window, CONFIG_SPAN), "60s", .least = SECOND, .most = HOUR,
     .help = "Repeats of a refusal within this time are logged as one event."},
    {KEY(request_timeout, CONFIG_SPAN), "60s", .least = SECOND, .most = 10 * MINUTE,
     .help = "A connection that takes longer to send a request or read a reply is closed."},
    {0},
};
