#include "portal/google/settings.h"

#include "base/alloc.h"
#include "base/net/url.h"
#include "base/text.h"
#include "portal/settings.h"
#include "portal/spend/locations.h"

#include <regex.h>
#include <string.h>

/* These names go into paths, a query and a script, so none may hold anything else. */
#define NAME "[a-z]([-a-z0-9]{0,61}[a-z0-9])?"
#define PROJECT "[a-z][-a-z0-9]{4,28}[a-z0-9]"
#define REGION "[a-z]+-[a-z]+[0-9]+"
#define LOG_PART "[-A-Za-z0-9_.]+"

static bool check_form(const char *text, const char *form, const char *what, const char *example,
                       struct error *err)
{
    AUTO_FREE char *whole = xasprintf("^(%s)$", form);
    regex_t pattern;
    if (regcomp(&pattern, whole, REG_EXTENDED | REG_NOSUB) != 0)
        fatal("the form of %s is no regular expression", what);
    const bool fits = regexec(&pattern, text, 0, NULL, 0) == 0;
    regfree(&pattern);
    if (fits)
        return true;
    error_set(err, ERROR_USAGE, "\"%s\" is not %s", text, what);
    return advise(err, "Write it like %s.", example);
}

#define FORM(name, form, what, example)                                                            \
    bool google_check_##name(const char *text, struct error *err)                                  \
    {                                                                                              \
        return check_form(text, form, what, example, err);                                         \
    }

FORM(folder, "[0-9]{1,20}", "a folder's number", "123456789012")
FORM(billing_account, "[0-9A-F]{6}(-[0-9A-F]{6}){2}", "a billing account's id",
     "012345-6789AB-CDEF01")
FORM(prefix, "[a-z][-a-z0-9]{0,11}", "the start of a project id, in at most 12 characters", "sbx-")
FORM(project, PROJECT, "a project id", "research-maria")
FORM(name, NAME, "a name of small letters, digits and dashes", "name-1")
FORM(zone, REGION "-[a-z]", "a zone", "europe-west4-a")
FORM(subnetwork, "projects/" PROJECT "/regions/" REGION "/subnetworks/" NAME, "a subnetwork",
     "projects/HOST/regions/REGION/subnetworks/NAME")
FORM(image, "projects/" PROJECT "/global/images/(family/)?" NAME, "an image",
     "projects/PROJECT/global/images/NAME, or with family/ before the name")
FORM(table, PROJECT "\\.[A-Za-z0-9_]+\\.[A-Za-z0-9_]+", "a BigQuery table", "PROJECT.DATASET.TABLE")
FORM(logs,
     LOGS_OFF "|" LOGS_OF_PROJECTS "|projects/" PROJECT "(/locations/" LOG_PART "/buckets/" LOG_PART
              "/views/" LOG_PART ")?",
     "a source of logs", "off, projects, or projects/P/locations/L/buckets/B/views/V")
FORM(metadata_url, "https?://[][A-Za-z0-9.:-]+(/[-a-z0-9]+)*", "a server's address",
     "http://metadata.google.internal")

bool google_check_url(const char *text, struct error *err)
{
    if (url_is_protected(text) && !strchr(text, '?') && text[strlen(text) - 1] != '/')
        return true;
    error_set(err, ERROR_USAGE, "\"%s\" cannot be the address of one of Google's APIs", text);
    return advise(err, "Write it like https://compute.googleapis.com, with no slash at the end. "
                       "Plain http is for loopback only.");
}

bool google_is_on(const struct google_settings *settings)
{
    return *settings->key_file || settings->attached_account;
}

static char *region_of(const char *zone)
{
    return xstrndup(zone, (size_t)(strrchr(zone, '-') - zone));
}

bool google_check_zone_allowed(const struct settings *settings, const char *zone, struct error *err)
{
    AUTO_FREE char *region = region_of(zone);
    if (location_is_allowed(settings->allowed_locations, region))
        return true;
    error_set(err, ERROR_USAGE, "the zone %s is outside allowed_locations (%s)", zone,
              settings->allowed_locations);
    return advise(err, "Choose a zone in an allowed region, or add %s to that setting.", region);
}

/* These two set *keys to those that a fault is about. */
static bool check_provisioning(const struct settings *settings, const char **keys,
                               struct error *err)
{
    const struct google_settings *google = &settings->google;
    const char *const needed[][2] = {{"google_billing_account", google->billing_account},
                                     {"google_zone", google->zone},
                                     {"google_subnetwork", google->subnetwork},
                                     {"google_image", google->image},
                                     {"url", settings->url}};
    *keys = "google_folder";
    for (size_t i = 0; i < COUNT(needed); i++) {
        if (!*needed[i][1]) {
            error_set(err, ERROR_FAILED, "google_folder is set, but %s is not", needed[i][0]);
            return advise(err, "Provisioning needs it. See docs/google-cloud.md.");
        }
    }
    *keys = "google_zone allowed_locations";
    if (!google_check_zone_allowed(settings, google->zone, err))
        return false;
    AUTO_FREE char *region = region_of(google->zone);
    AUTO_FREE char *part = xasprintf("/regions/%s/", region);
    if (strstr(google->subnetwork, part))
        return true;
    *keys = "google_subnetwork google_zone";
    error_set(err, ERROR_FAILED, "google_subnetwork is not in %s, as google_zone is", region);
    return advise(err, "Change one of the two.");
}

static bool check_all(const struct settings *settings, const char **keys, struct error *err)
{
    const struct google_settings *google = &settings->google;
    if (*google->key_file && google->attached_account) {
        *keys = "google_key_file google_attached_account";
        error_set(err, ERROR_FAILED, "google_key_file and google_attached_account are both set");
        return advise(err, "Keep one of the two.");
    }
    if (!google_is_on(google) &&
        (*google->folder || *google->billing_table || !text_equal(google->logs, LOGS_OFF))) {
        *keys = "google_folder google_billing_table google_logs";
        error_set(err, ERROR_FAILED, "Google Cloud is to be used, but there is no way to sign in");
        return advise(err, "Set google_key_file, or google_attached_account = on.");
    }
    if (text_equal(google->vm_account, "root")) {
        *keys = "google_vm_account";
        error_set(err, ERROR_FAILED, "google_vm_account is root, which the agent refuses");
        return advise(err, "Name an ordinary account, such as sandbox.");
    }
    if (!*google->folder && (*google->billing_account || *google->subnetwork || *google->image)) {
        *keys = "google_billing_account google_subnetwork google_image";
        error_set(err, ERROR_FAILED, "provisioning has settings, but google_folder is not set");
        return advise(
            err, "Set it, or remove google_billing_account, google_subnetwork and google_image.");
    }
    return !*google->folder || check_provisioning(settings, keys, err);
}

bool google_check_settings(const struct settings *settings, struct error *err)
{
    const char *keys = "";
    if (check_all(settings, &keys, err))
        return true;
    err->code = ERROR_FAILED;
    return config_blame(err, settings->path, keys);
}
