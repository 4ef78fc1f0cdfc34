#include "portal/backup/envelope.h"

#include "api/model/recovery_key.h"
#include "base/text.h"

#include <openssl/ec.h>
#include <openssl/err.h>
#include <string.h>
#include <unistd.h>

/* GCM cannot encrypt more under one key and nonce. */
#define MOST_BYTES ((INT64_C(64) << 30) - 32)

enum {
    BLOCK_BYTES = 1 << 16,
    SYNC_BYTES = 2 << 20, /* one large sync would hold up a portal on the same disk */
    HEAD_MAX_BYTES = 4096,
    TAG_BYTES = 16,
    /* What follows the ciphertext: two ends of contents, the tag, and three more ends. */
    TAIL_BYTES = 4 + 2 + TAG_BYTES + 6,
    /* ContentInfo, its content, AuthEnvelopedData, EncryptedContentInfo, and the ciphertext. */
    CONTENT_DEPTH = 5,
};

/* A SEQUENCE of indefinite length, and the object identifier id-ct-authEnvelopedData. */
static const unsigned char magic[] = {0x30, 0x80, 0x06, 0x0b, 0x2a, 0x86, 0x48, 0x86,
                                      0xf7, 0x0d, 0x01, 0x09, 0x10, 0x01, 0x17};

static void bio_release(BIO **bio)
{
    BIO_free_all(*bio);
}

static void cms_release(CMS_ContentInfo **cms)
{
    CMS_ContentInfo_free(*cms);
    ERR_clear_error();
}

/* Syncs whenever `total`, which includes these `length` bytes, passes a multiple of SYNC_BYTES. */
static bool sync_if_due(FILE *file, int64_t total, size_t length)
{
    return total % SYNC_BYTES >= (int64_t)length ||
           (fflush(file) == 0 && fdatasync(fileno(file)) == 0);
}

/* OpenSSL takes a recipient only as a certificate. This one is never signed or stored: the message
 * keeps just its issuer's name, which is the key's id. */
static X509 *as_certificate(EVP_PKEY *key)
{
    X509 *cert = X509_new();
    if (!cert || !X509_set_pubkey(cert, key) || !ASN1_INTEGER_set(X509_get_serialNumber(cert), 1) ||
        !X509_NAME_add_entry_by_NID(X509_get_issuer_name(cert), NID_commonName, MBSTRING_ASC,
                                    (const unsigned char *)recovery_key_id(key).text, -1, -1, 0))
        fatal("cannot name a recipient: %s", pki_failure());
    return cert;
}

/* Hashes all that passes to or from the file. */
static BIO *hashing(FILE *file)
{
    BIO *digest = BIO_new(BIO_f_md());
    BIO *stream = BIO_new_fp(file, BIO_NOCLOSE);
    if (!digest || !stream || BIO_set_md(digest, EVP_sha256()) != 1)
        fatal("cannot hash a file: %s", pki_failure());
    return BIO_push(digest, stream);
}

bool envelope_begin(struct envelope *envelope, struct temporary_file *temporary,
                    EVP_PKEY *recipient, struct error *err)
{
    AUTO_CERT X509 *cert = as_certificate(recipient);
    *envelope = (struct envelope){temporary, CMS_AuthEnvelopedData_create(EVP_aes_256_gcm()),
                                  .output = hashing(temporary->file)};
    CMS_RecipientInfo *info =
        envelope->cms ? CMS_add1_recipient_cert(envelope->cms, cert, CMS_KEY_PARAM) : NULL;
    /* The default would derive the wrapping key with SHA-1. */
    if (info &&
        EVP_PKEY_CTX_set_ecdh_kdf_md(CMS_RecipientInfo_get0_pkey_ctx(info), EVP_sha256()) > 0)
        envelope->input = BIO_new_CMS(envelope->output, envelope->cms);
    return envelope->input || fail(err, ERROR_FAILED, "cannot encrypt: %s", pki_failure());
}

bool envelope_write(struct envelope *envelope, const void *bytes, size_t length, struct error *err)
{
    envelope->bytes += (int64_t)length;
    if (envelope->bytes > MOST_BYTES) {
        error_set(err, ERROR_FAILED, "the store is over 64 GiB, which is more than a backup holds");
        return advise(err, "Move old events out with 'sandbox-portal archive'. Then stop the "
                           "portal, and shrink portal.db with SQLite's VACUUM.");
    }
    size_t written = 0;
    return (BIO_write_ex(envelope->input, bytes, length, &written) == 1 && written == length &&
            sync_if_due(envelope->temporary->file, envelope->bytes, length)) ||
           fail_on_file(err, "write", envelope->temporary->path);
}

bool envelope_finish(struct envelope *envelope, struct error *err)
{
    struct temporary_file *temporary = envelope->temporary;
    char written[EVP_MAX_MD_SIZE] = "";
    char found[EVP_MAX_MD_SIZE] = "";
    if (BIO_flush(envelope->input) != 1 || BIO_gets(envelope->output, written, sizeof written) <= 0)
        return fail_on_file(err, "write", temporary->path);
    if (!temporary_file_sync(temporary, err))
        return false;

    rewind(temporary->file);
    AUTO(bio_release) BIO *back = hashing(temporary->file);
    char block[BLOCK_BYTES];
    while (BIO_read(back, block, sizeof block) > 0)
        continue;
    if (ferror(temporary->file))
        return fail_on_file(err, "read back", temporary->path);
    if (BIO_gets(back, found, sizeof found) > 0 && memcmp(written, found, sizeof found) == 0)
        return true;
    error_set(err, ERROR_FAILED, "%s does not read back as it was written", temporary->path);
    return advise(err, "Check that disk, or use another.");
}

void envelope_free(struct envelope *envelope)
{
    BIO_free_all(envelope->input ? envelope->input : envelope->output);
    CMS_ContentInfo_free(envelope->cms);
}

bool envelope_is_one(FILE *file)
{
    unsigned char start[sizeof magic];
    const bool is_one =
        fread(start, sizeof start, 1, file) == 1 && memcmp(start, magic, sizeof magic) == 0;
    rewind(file);
    return is_one;
}

/* OpenSSL would read a whole message into memory to decrypt it, but it streams content that is
 * kept apart. So the ciphertext is cut out of the message here, and OpenSSL parses the rest. */

/* Reads the tag and length of a BER element. A length of -1 is indefinite. */
static bool read_header(FILE *file, int *tag, int64_t *length)
{
    *tag = getc(file);
    const int first = getc(file);
    if (first == EOF || first > 0x84)
        return false;
    *length = first < 0x80 ? first : first == 0x80 ? -1 : 0;
    for (int left = first - 0x80; left > 0; left--) {
        const int byte = getc(file);
        if (byte == EOF)
            return false;
        *length = *length << 8 | byte;
    }
    return true;
}

/* The ciphertext, which is a series of OCTET STRINGs in the file. */
struct ciphertext {
    FILE *file;
    int64_t position;
    int64_t end;
    int64_t left_in_piece;
};

/* Everything around the ciphertext has an indefinite length, and all else has a definite one. */
static bool find_ciphertext(struct ciphertext *ciphertext)
{
    FILE *file = ciphertext->file;
    for (int depth = 0; depth < CONTENT_DEPTH;) {
        int tag = 0;
        int64_t length = 0;
        if (!read_header(file, &tag, &length) || ftello(file) + length > HEAD_MAX_BYTES ||
            (length > 0 && fseeko(file, length, SEEK_CUR) != 0))
            return false;
        depth += length < 0;
    }
    ciphertext->position = ftello(file);
    ciphertext->end = fseeko(file, -TAIL_BYTES, SEEK_END) == 0 ? ftello(file) : 0;
    return ciphertext->position < ciphertext->end;
}

/* The message without its ciphertext. Leaves the file where that starts. */
static CMS_ContentInfo *read_frame(const struct ciphertext *ciphertext)
{
    static const unsigned char before_tag[] = {0, 0, 0, 0, V_ASN1_OCTET_STRING, TAG_BYTES};
    unsigned char frame[HEAD_MAX_BYTES + 1 + TAIL_BYTES];
    const size_t head = (size_t)ciphertext->position;
    FILE *file = ciphertext->file;
    if (fseeko(file, ciphertext->end, SEEK_SET) != 0 ||
        fread(frame + head, TAIL_BYTES, 1, file) != 1 || fseeko(file, 0, SEEK_SET) != 0 ||
        fread(frame, head, 1, file) != 1 ||
        memcmp(frame + head, before_tag, sizeof before_tag) != 0)
        return NULL;
    const unsigned char *bytes = frame;
    return d2i_CMS_ContentInfo(NULL, &bytes, (long)(head + TAIL_BYTES));
}

static ssize_t read_ciphertext(void *context, char *bytes, size_t most)
{
    struct ciphertext *ciphertext = context;
    if (ciphertext->position == ciphertext->end)
        return 0;
    if (ciphertext->left_in_piece == 0) {
        int tag = 0;
        if (!read_header(ciphertext->file, &tag, &ciphertext->left_in_piece) ||
            tag != V_ASN1_OCTET_STRING || ciphertext->left_in_piece <= 0)
            return -1;
        ciphertext->position = ftello(ciphertext->file);
    }
    const int64_t length = LESSER((int64_t)most, ciphertext->left_in_piece);
    if (ciphertext->position + ciphertext->left_in_piece > ciphertext->end ||
        fread(bytes, (size_t)length, 1, ciphertext->file) != 1)
        return -1;
    ciphertext->position += length;
    ciphertext->left_in_piece -= length;
    return length;
}

static struct recovery_key_id recipient_of(CMS_ContentInfo *cms)
{
    struct recovery_key_id id = {"(unnamed)"};
    CMS_RecipientInfo *info = sk_CMS_RecipientInfo_value(CMS_get0_RecipientInfos(cms), 0);
    CMS_RecipientEncryptedKey *wrapped =
        info ? sk_CMS_RecipientEncryptedKey_value(CMS_RecipientInfo_kari_get0_reks(info), 0) : NULL;
    X509_NAME *issuer = NULL;
    if (wrapped && CMS_RecipientEncryptedKey_get0_id(wrapped, NULL, NULL, NULL, &issuer, NULL) &&
        issuer)
        X509_NAME_get_text_by_NID(issuer, NID_commonName, id.text, sizeof id.text);
    return id;
}

static bool refuse_damaged(const char *path, struct error *err)
{
    error_set(err, ERROR_FAILED, "%s is damaged: it was altered, or its end was cut off", path);
    return advise(err, "Use another copy of it, or an earlier backup, as 'backup' wrote it.");
}

static bool unwrap_key(CMS_ContentInfo *cms, const char *path, EVP_PKEY *key, struct error *err)
{
    const struct recovery_key_id needed = recipient_of(cms);
    if (!key) {
        error_set(err, ERROR_USAGE, "%s is encrypted to recovery key %s", path, needed.text);
        return advise(err, "Name the file with that key's private half: --recovery-key FILE.");
    }
    if (CMS_decrypt_set1_pkey(cms, key, NULL) == 1)
        return true;
    if (text_equal(needed.text, recovery_key_id(key).text))
        return refuse_damaged(path, err);
    error_set(err, ERROR_FAILED, "%s is encrypted to recovery key %s, but the key given is %s",
              path, needed.text, recovery_key_id(key).text);
    return advise(err, "Give the key that the portal had when this backup was made.");
}

bool envelope_open(FILE *file, const char *path, EVP_PKEY *key, FILE *plain, const char *plain_path,
                   struct error *err)
{
    struct ciphertext ciphertext = {.file = file};
    AUTO(cms_release)
    CMS_ContentInfo *cms = find_ciphertext(&ciphertext) ? read_frame(&ciphertext) : NULL;
    if (!cms)
        return refuse_damaged(path, err);
    if (!unwrap_key(cms, path, key, err))
        return false;

    FILE *pieces = fopencookie(&ciphertext, "r", (cookie_io_functions_t){.read = read_ciphertext});
    AUTO(bio_release) BIO *input = pieces ? BIO_new_fp(pieces, BIO_CLOSE) : NULL;
    BIO *decrypting = input ? CMS_dataInit(cms, input) : NULL;
    if (!decrypting)
        return refuse_damaged(path, err);
    input = decrypting;

    char block[BLOCK_BYTES];
    int64_t total = 0;
    for (size_t length = 0; BIO_read_ex(input, block, sizeof block, &length) == 1;) {
        total += (int64_t)length;
        if (fwrite(block, length, 1, plain) != 1 || !sync_if_due(plain, total, length))
            return fail_on_file(err, "write", plain_path);
    }
    if (ferror(file))
        return fail_on_file(err, "read", path);
    return (ciphertext.position == ciphertext.end && BIO_get_cipher_status(input) == 1) ||
           refuse_damaged(path, err);
}
