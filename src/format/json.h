/* Reading JSON strictly. A document holds only valid UTF-8 without U+0000, finite numbers and
 * objects without repeated keys. An array of numbers costs 8 bytes a number, and a long string
 * is not copied. Every accessor takes NULL as an absent value. */
#ifndef FORMAT_JSON_H
#define FORMAT_JSON_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct json_document json_document;
typedef struct json_value json_value; /* lasts as long as its document */

typedef enum {
    JSON_ABSENT,
    JSON_NULL,
    JSON_BOOLEAN,
    JSON_NUMBER,
    JSON_STRING,
    JSON_NUMBERS, /* an array of one or more numbers and nothing else; it has no items to walk */
    JSON_ARRAY,   /* any other array */
    JSON_OBJECT
} json_type;

typedef struct {
    size_t max_depth;
    size_t max_values; /* an array of numbers counts as one */
} json_limits;

/* The text must outlive the document, and need not end in a zero byte. Null limits allow a depth
 * of 64 and any number of values. */
rlda_status json_parse(const char *text, size_t size, const json_limits *limits,
                       json_document **document, rlda_error *error);
void json_destroy(json_document *document);
const json_value *json_root(const json_document *document);

json_type json_type_of(const json_value *value);
const char *json_describe(const json_value *value); /* for messages: "a string", "null" */

/* Walking the items of an array or the members of an object. */
const json_value *json_first(const json_value *container);
const json_value *json_next(const json_value *item);
const char *json_key(const json_value *member);
size_t json_count(const json_value *container); /* also of JSON_NUMBERS */

const json_value *json_member(const json_value *object, const char *key);

bool json_is_true(const json_value *value);
double json_number(const json_value *value);                        /* NAN for another type */
const double *json_numbers(const json_value *value, size_t *count); /* NULL for another type */

/* A string of at most JSON_LONGEST_TEXT bytes, ending in a zero byte; otherwise NULL. */
enum { JSON_LONGEST_TEXT = 1024 };
const char *json_text(const json_value *value);

/* A string of any length, with no zero byte promised after it; NULL for another type. */
const char *json_bytes(const json_value *value, size_t *size);

/* A number or an array of numbers as it was written; NULL for another type. */
const char *json_literal(const json_value *value, size_t *size);

/* What may name a subject: a string, or the digits of an integer of any size; otherwise NULL. */
const char *json_label(const json_value *value, size_t *size);

#endif
