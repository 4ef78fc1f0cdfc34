/* The portal's credentials for Google Cloud, and what its worker threads share. */
#pragma once

#include "base/crypto/pki.h"
#include "portal/settings.h"

#include <pthread.h>
#include <stdatomic.h>

struct google {
    const struct settings *settings;
    char *install_script; /* "" if the image has the programs */
    int stop_fd;          /* becomes readable, and stays so, when all calls must give up */
    atomic_bool is_being_checked;

    /* From the key file; all NULL for the attached account. */
    EVP_PKEY *key;
    char *key_id;
    char *account;

    pthread_mutex_t lock; /* over the next two; never held during a call */
    char *token;
    int64_t token_renewal; /* on the steady clock */
};

/* Reads the files that the settings name, which may be relative to the folder. It calls nobody. */
struct google *google_open(const struct settings *settings, const char *folder, struct error *err);
/* Ends every call that is under way, and fails all that follow. */
void google_interrupt(struct google *google);
void google_free(struct google *google);
