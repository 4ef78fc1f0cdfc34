/* Trying a sandbox's way out, in a private network whose every name is under .test. */
#pragma once

#include "tests/support/laptop.h"
#include "tests/support/net/network.h"

/* For portal.conf, so that no level has a real host in it. */
#define EGRESS_SETTINGS "google_domain = google.test\npackage_mirrors = mirror.test, inner.test\n"
#define MODEL_HOST "aiplatform.eu.rep.google.test:443"

/* Shell functions for a session. Each takes HOST:PORT and prints a line. `via` prints the proxy's
 * status, or ok once a word has come back through the tunnel; `direct` prints ok or no. */
#define EGRESS_FUNCTIONS                                                                           \
    "dial() { exec 3<>/dev/tcp/127.0.0.1/${HTTPS_PROXY##*:};"                                      \
    " printf 'CONNECT %s HTTP/1.1\\r\\n\\r\\n' $1 >&3; read -r _ status why <&3; read -r _ <&3; "  \
    "}\n"                                                                                          \
    "echoes() { echo ok >&3; head -n1 <&3; }\n"                                                    \
    "via() (dial $1; if [ $status = 200 ]; then echoes; else echo $status; fi)\n"                  \
    "direct() { (exec 3<>/dev/tcp/${1%:*}/${1##*:} && echoes) 2>/dev/null || echo no; }\n"

/* Call it first in main. Every name and address answers on ports 443 and 8443. */
void egress_make_network(void);

/* What `via` or `direct` prints for each of the targets, as "a b c". */
const char *egress_try(const struct laptop *laptop, const char *function, const char *targets);
