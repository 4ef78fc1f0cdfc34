/* Small files, read whole and replaced whole. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

enum {
    FILE_PRIVATE = 0600,
    FILE_PUBLIC = 0644,
    FILE_MAX_BYTES = 1 << 20,
};

/* The caller frees the result. */
char *path_join(const char *folder, const char *name);

/* The same for a name from a setting, which stands as it is if it is absolute. */
char *path_from(const char *folder, const char *name);

/* $variable/name, or ~/fallback/name where the variable is unset: the XDG rule. NULL with no
 * home. */
char *path_in_home(const char *variable, const char *fallback, const char *name);

bool file_exists(const char *path);

/* True for a regular file, which reading cannot block on. */
bool file_is_ordinary(const char *path);

/* Reads up to FILE_MAX_BYTES of text; "-" is standard input. The caller frees the result. */
char *file_read(const char *path, struct error *err);

/* The same for any bytes, unless `length` is NULL. A zero follows them. */
char *file_read_bytes(const char *path, size_t *length, struct error *err);

/* Replaces the file durably and atomically: a crash leaves the old one or the new one. */
bool file_write(const char *path, const char *text, mode_t mode, struct error *err);

/* The same two for a file in a folder. */
char *file_read_in(const char *folder, const char *name, struct error *err);
bool file_write_in(const char *folder, const char *name, const char *text, mode_t mode,
                   struct error *err);

/* Reads the file at path_from(folder, name). */
char *file_read_from(const char *folder, const char *name, struct error *err);

/* Creates the folder and any missing parents, for the owner only. */
bool folder_create(const char *path, struct error *err);

/* True also for a folder that does not exist. */
bool folder_is_empty(const char *path);

/* A new private folder under $TMPDIR. The caller frees the path. */
char *folder_create_temporary(const char *prefix, struct error *err);

/* Removes the folder and all below it, following no link. */
void folder_remove(const char *path);
