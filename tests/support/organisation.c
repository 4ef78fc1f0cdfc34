#include "tests/support/organisation.h"

#include "tests/support/staff.h"

static const char *pem_of(struct site *site, const char *name)
{
    return site_text(site, "%s/%s.pem", site->folder, name);
}

const char *org_key(struct site *site, const char *name)
{
    return site_text(site, "%s/%s.key", site->folder, name);
}

const char *org_sign(struct site *site, const char *name, const char *request,
                     const char *extensions, const char *issuer, int days)
{
    TOOL(site, "openssl", "x509", "-req", "-in", staff_write(site, "org.csr", request), "-days",
         site_text(site, "%d", days), "-extfile", staff_write(site, "org.ext", extensions), "-out",
         pem_of(site, name), issuer ? "-CAkey" : "-key", org_key(site, issuer ? issuer : name),
         issuer ? "-CA" : NULL, pem_of(site, issuer ? issuer : ""));
    return pem_of(site, name);
}

const char *org_issue(struct site *site, const char *name, const char *subject,
                      const char *extensions, const char *issuer)
{
    const char *request =
        TOOL(site, "openssl", "req", "-new", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
             "-nodes", "-subj", subject, "-keyout", org_key(site, name));
    return org_sign(site, name, request, extensions, issuer, 1000);
}

struct caller *org_caller(struct site *site, const char *name, const char *path)
{
    return site_caller(site, staff_read(site, path), staff_read(site, org_key(site, name)));
}

const char *org_chain(struct site *site, const char *const *names)
{
    AUTO_BUF struct buf text = {0};
    for (; *names; names++)
        buf_add(&text, staff_read(site, pem_of(site, *names)));
    return staff_write(site, site_text(site, "chain-%zu.pem", json_array_size(site->kept)),
                       buf_text(&text));
}
