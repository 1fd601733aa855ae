/* A growing run of bytes. Start from {0}. A failed allocation sets `failed` and turns later
 * appends into nothing, so a writer checks once, at the end. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *data; /* followed by a zero byte after any append; from memory.h */
    size_t size;
    size_t capacity;
    bool failed;
} buffer;

/* Room for `extra` bytes and a zero at the end, or NULL. The caller adds what it used to `size`. */
char *buffer_reserve(buffer *target, size_t extra);

void buffer_append(buffer *target, const void *bytes, size_t size);
void buffer_append_text(buffer *target, const char *text);
void buffer_printf(buffer *target, const char *format, ...) PRINTF_LIKE(2);

/* Appends UTF-8 text as a JSON string, with its quotes. */
void buffer_append_quoted(buffer *target, const char *text);

/* Frees the bytes and leaves the buffer empty. */
void buffer_free(buffer *target);

#endif
