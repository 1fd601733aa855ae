/* Whole files, written so that a crash leaves either the old content or the new. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/buffer.h"

/* Ends the name of a file that file_write_durably has not finished; a crash can leave one. */
#define FILE_PARTIAL_SUFFIX ".partial"

/* Appends the file's bytes. */
rlda_status file_read(const char *path, buffer *content, rlda_error *error);

/* Writes beside `path`, syncs, renames, and syncs the directory. The mode is 0600. */
rlda_status file_write_durably(const char *path, const void *bytes, size_t size, rlda_error *error);

/* Makes durable the creation, renaming or removal of `path`. */
rlda_status file_sync_parent(const char *path, rlda_error *error);

/* Makes a directory and its missing parents, durably and with mode 0700. */
rlda_status file_make_directory(const char *path, rlda_error *error);

/* Opens a file in `directory` that has no name, and so vanishes when it is closed. */
rlda_status file_open_unnamed(const char *directory, int *descriptor, rlda_error *error);

/* Continues after short writes. On false, errno tells why. */
bool file_write_all(int descriptor, const void *bytes, size_t size);

#endif
