/* Many small blocks that are freed together. Start from {0}. They come from a few large ones, which
 * is quicker than one by one, and lets the system have the memory back. */
#ifndef FORMAT_REGION_H
#define FORMAT_REGION_H

#include <stddef.h>

typedef struct {
    struct region_chunk *newest;
    size_t left; /* in the newest chunk */
    size_t total;
} region;

/* Aligned for any number or pointer, and not zeroed. NULL past the memory budget. */
void *region_allocate(region *pool, size_t count, size_t size);
void *region_copy(region *pool, const void *bytes, size_t size);

void region_free(region *pool);

#endif
