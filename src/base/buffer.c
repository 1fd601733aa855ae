#include "base/buffer.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

char *buffer_reserve(buffer *target, size_t extra) {
    if (target->failed || extra >= SIZE_MAX - target->size ||
        !memory_grow(&target->data, &target->capacity, target->size + extra + 1, 1)) {
        target->failed = true;
        return NULL;
    }
    return target->data + target->size;
}

void buffer_append(buffer *target, const void *bytes, size_t size) {
    char *end = buffer_reserve(target, size);
    if (end == NULL) {
        return;
    }
    if (size > 0) {
        memcpy(end, bytes, size);
    }
    end[size] = '\0';
    target->size += size;
}

void buffer_append_text(buffer *target, const char *text) {
    buffer_append(target, text, strlen(text));
}

void buffer_printf(buffer *target, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *end = buffer_reserve(target, length < 0 ? SIZE_MAX : (size_t)length);
    if (end == NULL) {
        return;
    }
    va_start(arguments, format);
    vsnprintf(end, (size_t)length + 1, format, arguments);
    va_end(arguments);
    target->size += (size_t)length;
}

static bool needs_escape(unsigned char byte) {
    return byte < ' ' || byte == '"' || byte == '\\' || byte == 0x7f;
}

void buffer_append_quoted(buffer *target, const char *text) {
    buffer_append(target, "\"", 1);
    while (*text != '\0') {
        size_t plain = 0;
        while (!needs_escape((unsigned char)text[plain])) {
            plain++;
        }
        buffer_append(target, text, plain);
        text += plain;
        if (*text == '"' || *text == '\\') {
            buffer_printf(target, "\\%c", *text++);
        } else if (*text != '\0') {
            buffer_printf(target, "\\u%04x", (unsigned)*text++);
        }
    }
    buffer_append(target, "\"", 1);
}

void buffer_free(buffer *target) {
    memory_free(target->data);
    *target = (buffer){0};
}
