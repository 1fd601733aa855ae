/* What librlda learns from and answers about. Inputs borrow their data: no call keeps the pointer.
 */
#ifndef RLDA_INPUT_H
#define RLDA_INPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Stores record these values, so they never change. */
typedef enum { RLDA_FLOAT64 = 0, RLDA_FLOAT32 = 1, RLDA_GREY8 = 2 } rlda_encoding;

/* A vector of `width` numbers (height 1), or a grey image row by row.
 * Numbers are finite and at most RLDA_MAX_MAGNITUDE in size. `data` is aligned for its type. */
typedef struct {
    rlda_encoding encoding;
    uint32_t width;
    uint32_t height;
    const void *data;
} rlda_input;

#define RLDA_MAX_MAGNITUDE 1e30

/* The caller's number for a subject. Numbers need not be consecutive. */
typedef int64_t rlda_subject;

typedef struct {
    rlda_subject subject;
    rlda_input input;
} rlda_sample;

/* Long calls report a fraction from 0 to 1, on the calling thread, and stop with RLDA_CANCELLED
 * when `report` returns false. A null `report` is allowed. */
typedef struct {
    bool (*report)(void *context, double fraction);
    void *context;
} rlda_progress;

static inline rlda_input rlda_vector(const double *numbers, uint32_t dimension) {
    rlda_input input = {RLDA_FLOAT64, dimension, 1, numbers};
    return input;
}

/* The bytes that `data` points to. */
static inline size_t rlda_input_size(const rlda_input *input) {
    size_t count = (size_t)input->width * input->height;
    if (input->encoding == RLDA_GREY8) {
        return count;
    }
    return count * (input->encoding == RLDA_FLOAT32 ? sizeof(float) : sizeof(double));
}

#endif
