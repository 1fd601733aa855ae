/* Filling an rlda_error, and adding context to it on the way up. `error` may always be NULL. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "rlda/error.h"

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

void error_fill(rlda_error *error, rlda_status status, const char *code, const char *format, ...)
    PRINTF_LIKE(4);

/* Fills the error and yields `status`, which is evaluated twice. It is a macro so that static
 * analysis sees what a failing path returns. */
#define error_set(error, status, ...) (error_fill((error), (status), __VA_ARGS__), (status))

#define error_no_memory(error)                                                                     \
    error_set(error, RLDA_NO_MEMORY, "out_of_memory",                                              \
              "not enough memory for this within the memory budget")

#define error_cancelled(error) error_set(error, RLDA_CANCELLED, "cancelled", "cancelled")

/* Appends ": " and the text of errno, and picks the status from it. Never returns RLDA_OK. */
rlda_status error_from_errno(rlda_error *error, const char *format, ...) PRINTF_LIKE(2);

/* Puts text before the message, with no separator of its own. */
void error_prefix(rlda_error *error, const char *format, ...) PRINTF_LIKE(2);

/* Returns from a function that has nothing to clean up, if the call fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        rlda_status try_status = (call);                                                           \
        if (try_status != RLDA_OK) {                                                               \
            return try_status;                                                                     \
        }                                                                                          \
    } while (0)

#endif
