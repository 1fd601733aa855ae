#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_STEP = 4096 };

static rlda_status join(char joined[PATH_MAX], const char *path, const char *suffix,
                        rlda_error *error) {
    if (snprintf(joined, PATH_MAX, "%s%s", path, suffix) >= PATH_MAX) {
        return error_set(error, RLDA_TOO_LARGE, "path_too_long", "the path %.200s... is too long",
                         path);
    }
    return RLDA_OK;
}

static rlda_status read_to_end(int descriptor, const char *path, buffer *content,
                               rlda_error *error) {
    struct stat facts;
    size_t wanted = READ_STEP + (fstat(descriptor, &facts) == 0 ? (size_t)facts.st_size : 0);
    for (;; wanted = READ_STEP) {
        char *end = buffer_reserve(content, wanted);
        if (end == NULL) {
            return error_no_memory(error);
        }
        ssize_t got = TEMP_FAILURE_RETRY(read(descriptor, end, wanted));
        if (got < 0) {
            return error_from_errno(error, "cannot read %s", path);
        }
        end[got] = '\0';
        content->size += (size_t)got;
        if (got == 0) {
            return RLDA_OK;
        }
    }
}

rlda_status file_read(const char *path, buffer *content, rlda_error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return error_from_errno(error, "cannot open %s", path);
    }
    rlda_status status = read_to_end(descriptor, path, content, error);
    close(descriptor);
    return status;
}

bool file_write_all(int descriptor, const void *bytes, size_t size) {
    const char *next = bytes;
    while (size > 0) {
        ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, next, size));
        if (written < 0) {
            return false;
        }
        next += written;
        size -= (size_t)written;
    }
    return true;
}

rlda_status file_sync_parent(const char *path, rlda_error *error) {
    char copy[PATH_MAX];
    TRY(join(copy, path, "", error));
    const char *parent = dirname(copy);
    int descriptor = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) {
        return error_from_errno(error, "cannot open %s", parent);
    }
    rlda_status status =
        fsync(descriptor) == 0 ? RLDA_OK : error_from_errno(error, "cannot sync %s", parent);
    close(descriptor);
    return status;
}

rlda_status file_write_durably(const char *path, const void *bytes, size_t size,
                               rlda_error *error) {
    char partial[PATH_MAX];
    TRY(join(partial, path, ".XXXXXX" FILE_PARTIAL_SUFFIX, error));
    int descriptor = mkostemps(partial, sizeof FILE_PARTIAL_SUFFIX - 1, O_CLOEXEC);
    if (descriptor < 0) {
        return error_from_errno(error, "cannot create %s", path);
    }
    rlda_status status = RLDA_OK;
    if (!file_write_all(descriptor, bytes, size) || fsync(descriptor) != 0 ||
        rename(partial, path) != 0) {
        status = error_from_errno(error, "cannot write %s", path);
        unlink(partial);
    }
    close(descriptor);
    return status == RLDA_OK ? file_sync_parent(path, error) : status;
}

rlda_status file_make_directory(const char *path, rlda_error *error) {
    struct stat facts;
    if (stat(path, &facts) == 0 && S_ISDIR(facts.st_mode)) {
        return RLDA_OK;
    }
    if (errno == ENOENT) {
        char copy[PATH_MAX];
        TRY(join(copy, path, "", error));
        TRY(file_make_directory(dirname(copy), error));
    }
    if (mkdir(path, S_IRWXU) != 0 &&
        !(errno == EEXIST && stat(path, &facts) == 0 && S_ISDIR(facts.st_mode))) {
        return error_from_errno(error, "cannot make the directory %s", path);
    }
    return file_sync_parent(path, error);
}

rlda_status file_open_unnamed(const char *directory, int *descriptor, rlda_error *error) {
    char path[PATH_MAX];
    TRY(join(path, directory, "/XXXXXX" FILE_PARTIAL_SUFFIX, error));
    *descriptor = mkostemps(path, sizeof FILE_PARTIAL_SUFFIX - 1, O_CLOEXEC);
    if (*descriptor < 0) {
        return error_from_errno(error, "cannot create a file in %s", directory);
    }
    unlink(path);
    return RLDA_OK;
}
