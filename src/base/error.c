#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A message that did not fit must not end in part of a UTF-8 character. */
static void drop_cut_character(rlda_error *error) {
    size_t end = strlen(error->message);
    if (end + 1 < sizeof error->message) {
        return;
    }
    while (end > 0 && (unsigned char)error->message[end - 1] >= 0x80) {
        end--;
    }
    error->message[end] = '\0';
}

void error_fill(rlda_error *error, rlda_status status, const char *code, const char *format, ...) {
    if (error == NULL) {
        return;
    }
    /* The arguments may point into the error that is being replaced. */
    rlda_error filled = {.status = status};
    snprintf(filled.code, sizeof filled.code, "%s", code);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(filled.message, sizeof filled.message, format, arguments);
    va_end(arguments);
    drop_cut_character(&filled);
    *error = filled;
}

rlda_status error_from_errno(rlda_error *error, const char *format, ...) {
    int number = errno;
    char action[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(action, sizeof action, format, arguments);
    va_end(arguments);

    rlda_status status = RLDA_SYSTEM;
    const char *code = "system_error";
    if (number == ENOSPC || number == EDQUOT || number == EFBIG) {
        status = RLDA_DISK_FULL;
        code = "disk_full";
    } else if (number == ENOMEM) {
        status = RLDA_NO_MEMORY;
        code = "out_of_memory";
    } else if (number == ENOENT) {
        status = RLDA_NOT_FOUND;
        code = "file_not_found";
    }
    char cause[128];
    return error_set(error, status, code, "%s: %s", action,
                     strerror_r(number, cause, sizeof cause));
}

void error_prefix(rlda_error *error, const char *format, ...) {
    if (error == NULL) {
        return;
    }
    char prefix[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    error_fill(error, error->status, error->code, "%s%s", prefix, error->message);
}
