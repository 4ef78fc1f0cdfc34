/* URLs, hosts, addresses and the other names that have a form, and the egress rules on them. */
#include "tests/fuzz/fuzz.h"

#include "agent/egress/rules.h"
#include "api/model/egress.h"
#include "api/model/email.h"
#include "api/model/folder.h"
#include "api/model/machine.h"
#include "api/model/vertex.h"
#include "base/crypto/pki.h"
#include "base/crypto/secret.h"
#include "base/json.h"
#include "base/text.h"
#include "portal/spend/sku.h"

#include <stdlib.h>
#include <string.h>

static void it_has_one_spelling(char *(*respell)(const char *, struct error *), const char *text)
{
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *once = respell(text, &err);
    if (!fuzz_outcome(once, &err))
        return;
    AUTO_FREE char *twice = respell(once, &err);
    REQUIRE(text_equal(once, twice) && !strpbrk(once, " \t\r\n\033"));
}

static char *respell_host(const char *text, struct error *err)
{
    struct endpoint host;
    return egress_host_parse(text, &host, err) ? egress_host_format(&host) : NULL;
}

static char *respell_machine(const char *text, struct error *err)
{
    struct machine_name name;
    if (machine_parse(text, &name))
        return machine_path(name.project, name.zone, name.instance);
    error_set(err, ERROR_USAGE, "it is no machine");
    return NULL;
}

static bool is_allowed(const char *level, const struct endpoint *target, const char *address)
{
    AUTO_JSON json_t *rules =
        json_pack("{sss[s]s[s]}", "level", level, "model", "model.test", "hosts", "*.example.com");
    AUTO_FREE char *why = rules_refuse_address(rules, target, address);
    return !why;
}

static void only_what_is_named_is_allowed(const char *text)
{
    AUTO_ERROR struct error err = {0};
    struct endpoint target;
    if (!egress_host_parse(text, &target, &err))
        return;
    const char *ending = strstr(target.host, ".example.com");
    REQUIRE(!is_allowed("none", &target, "203.0.113.7") && !is_allowed("open", &target, "::1"));
    if (is_allowed("named", &target, "203.0.113.7"))
        REQUIRE(target.port == EGRESS_USUAL_PORT &&
                (ending || text_equal(target.host, "model.test")));
    if (!ending && is_allowed("open", &target, target.host))
        REQUIRE(address_kind(target.host) == ADDRESS_PUBLIC);
}

static void base64_comes_back(const char *text)
{
    free(base64url_decode(text));
    AUTO_FREE char *encoded = base64url_encode(text, strlen(text));
    AUTO_FREE char *decoded = base64url_decode(encoded);
    REQUIRE(text_equal(decoded, text));
}

void fuzz(struct piece input)
{
    const char *text = input.bytes;
    AUTO_ERROR struct error err = {0};
    it_has_one_spelling(url_of_portal, text);
    it_has_one_spelling(email_normalise, text);
    it_has_one_spelling(respell_host, text);
    it_has_one_spelling(respell_machine, text);
    only_what_is_named_is_allowed(text);
    base64_comes_back(text);
    if (url_is_protected(text))
        REQUIRE(text_starts_with(text, "https://") || url_is_loopback(text));
    if (fuzz_outcome(folder_check_name(text, &err), &err))
        REQUIRE(!strchr(text, '/') && !text_equal(text, ".."));
    if (fuzz_outcome(folder_check_path(text, &err), &err))
        REQUIRE(!strstr(text, "/../"));
    if (vertex_is_location(text))
        REQUIRE(!strpbrk(text, "./:"));
    AUTO_FREE char *fingerprint = fingerprint_normalise(text);
    REQUIRE(!fingerprint || strlen(fingerprint) == strlen("sha256:") + 64);
    AUTO_SKU struct sku sku = sku_parse("Vertex AI", text, "eu");
    REQUIRE(*sku.model && sku.location);
}
