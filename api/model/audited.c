#include "api/model/audited.h"

const struct audited audited_kinds[AUDITED_KIND_COUNT] = {
    [AUDITED_DEVICES] = {"devices",
                         "laptop",
                         "laptops",
                         {"status", "user", "name", "serial", "blocked_by"}},
    [AUDITED_USERS] = {"users", "person", "people", {"status", "name", "team", "project"}},
    [AUDITED_ADMINS] = {"admins",
                        "staff certificate",
                        "staff certificates",
                        {"status", "email", "roles", "teams", "fingerprint"}},
    [AUDITED_VMS] = {"vms",
                     "VM",
                     "VMs",
                     {"status", "user", "name", "wanted", "stop", "home", "egress", "egress_hosts",
                      "folders"}},
};
