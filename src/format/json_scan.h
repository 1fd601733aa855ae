/* The first of the two passes of json_parse.
 *
 * cJSON takes 80 bytes and a strtod for each number, and is lax about tokens: it accepts "01", raw
 * control characters and bad UTF-8, and cuts a string at a bad escape. So this pass checks every
 * token, and lifts numbers, arrays of numbers and long strings out into a table. What remains, with
 * each lifted value replaced by its index, is the outline from which cJSON builds the tree. */
#ifndef FORMAT_JSON_SCAN_H
#define FORMAT_JSON_SCAN_H

#include "base/buffer.h"
#include "format/json.h"

typedef struct {
    json_type type;   /* JSON_NUMBER, JSON_NUMBERS or JSON_STRING */
    const char *text; /* as written */
    size_t size;
    const double *numbers;
    size_t count;
    size_t outline_end; /* where its stand-in ends */
} json_lifted;

/* Set `text` and `size`, and zero the rest. */
typedef struct {
    const char *text;
    size_t size;
    buffer outline;
    json_lifted *lifted;
    size_t lifted_count;
    size_t lifted_capacity;
    double *numbers;
    size_t number_count;
} json_scan;

rlda_status json_scan_run(json_scan *scan, const json_limits *limits, rlda_error *error);

/* Reports a fault that cJSON found in the outline, at its place in the text. */
rlda_status json_scan_blame(const json_scan *scan, size_t outline_offset, rlda_error *error);

void json_scan_free(json_scan *scan);

#endif
