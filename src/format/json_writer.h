/* Appending compact JSON to a buffer. `key` is NULL in an array and at the top. Commas follow from
 * the buffer's last byte, so a document starts in an empty buffer or after a line feed. */
#ifndef FORMAT_JSON_WRITER_H
#define FORMAT_JSON_WRITER_H

#include "base/buffer.h"
#include "format/json.h"
#include "rlda/input.h"

void json_begin_object(buffer *out, const char *key);
void json_end_object(buffer *out);
void json_begin_array(buffer *out, const char *key);
void json_end_array(buffer *out);

void json_put_null(buffer *out, const char *key);
void json_put_boolean(buffer *out, const char *key, bool value);
void json_put_integer(buffer *out, const char *key, int64_t value);
void json_put_number(buffer *out, const char *key, double value);   /* null unless finite */
void json_put_text(buffer *out, const char *key, const char *text); /* UTF-8; NULL gives null */
void json_put_base64(buffer *out, const char *key, const void *bytes, size_t size);

/* Arrays of numbers that read back exactly. */
void json_put_numbers(buffer *out, const char *key, const double *numbers, size_t count);
void json_put_vector(buffer *out, const char *key, const rlda_input *vector);

/* Text that is already JSON. */
void json_put_raw(buffer *out, const char *key, const char *json);

/* A copy of a value that was read, with its numbers as they were written. */
void json_put_value(buffer *out, const char *key, const json_value *value);

#endif
