/* How a gallery lies in memory. Rows fill chunks of one size without gaps, so a change touches at
 * most two chunks. Within a chunk the codes lie segment by segment: a scan that stops early never
 * reads the later ones. */
#ifndef GALLERY_STORAGE_H
#define GALLERY_STORAGE_H

#include "base/index_map.h"
#include "gallery/gallery.h"
#include "gallery/kernel.h"

/* What rescoring reads. The caller's note follows the numbers. */
typedef struct {
    int64_t id;
    double length;
    double numbers[];
} stored_row;

typedef struct {
    void *bank;     /* the allocation that starts with this chunk, if one does */
    uint8_t *codes; /* followed by the five arrays below */
    float *scales;  /* these two for each segment and row */
    float *tails;
    float *errors;
    float *lengths; /* in `unit`, so that floats serve data of any scale; 1 under the cosine */
    int64_t *ids;   /* so that a filter need not touch the rows */
    double unit;    /* no row of the chunk is longer */
    char *rows;
} chunk;

struct gallery {
    const kernel *kernel;
    bool cosine;
    size_t dimension;
    size_t segments;
    size_t note_size;
    size_t row_size;
    size_t chunk_rows;
    size_t count;
    chunk *chunks;
    size_t chunk_count;
    size_t chunk_capacity;
    index_map positions;
    code_segment *encoded; /* scratch for changes */
};

static inline stored_row *chunk_row(const gallery *gallery, const chunk *chunk, size_t slot) {
    return (stored_row *)(chunk->rows + slot * gallery->row_size);
}

static inline stored_row *gallery_row(const gallery *gallery, size_t position) {
    return chunk_row(gallery, &gallery->chunks[position / gallery->chunk_rows],
                     position % gallery->chunk_rows);
}

static inline uint8_t *chunk_codes(const gallery *gallery, const chunk *chunk, size_t segment) {
    return chunk->codes + segment * CODES_SEGMENT * gallery->chunk_rows;
}

/* The length of a vector. One too short for its squares to keep their precision counts as zero. */
double gallery_length(const gallery *gallery, const double *vector);

/* Searches rank by merit: the cosine, or minus the squared distance. */
double gallery_merit(const gallery *gallery, const double *probe, double probe_length,
                     const stored_row *row);
double gallery_score_of_merit(const gallery *gallery, double merit);

#endif
