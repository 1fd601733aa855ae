#include "gallery/storage.h"

#include "base/error.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    CHUNK_CODE_BYTES = 128 << 10, /* they stay in the second-level cache while a batch passes */
    CHUNK_ROW_BYTES = 2 << 20,    /* long notes do not make a small gallery large */
    BANK_BYTES = 64 << 20,
    HUGE_PAGE = 2 << 20
};

static const double SMALLEST_SQUARED_LENGTH = 1e-280;

static size_t rows_in_chunk(size_t dimension, size_t row_size) {
    size_t rows = KERNEL_MAX_ROWS;
    while (rows > KERNEL_BLOCK &&
           (rows * dimension > CHUNK_CODE_BYTES || rows * row_size > CHUNK_ROW_BYTES)) {
        rows /= 2;
    }
    return rows;
}

rlda_status gallery_create(const gallery_options *options, gallery **created, rlda_error *error) {
    const kernel *chosen = NULL;
    TRY(kernel_choose(options->kernel != NULL ? options->kernel : getenv("RLDA_KERNEL"), &chosen,
                      error));
    size_t segments = codes_segments(options->dimension);
    gallery *made = memory_allocate(1, sizeof *made);
    code_segment *encoded = memory_allocate(segments, sizeof *encoded);
    if (made == NULL || encoded == NULL) {
        memory_free(made);
        memory_free(encoded);
        return error_no_memory(error);
    }
    size_t note_doubles = (options->note_size + sizeof(double) - 1) / sizeof(double);
    size_t row_size = sizeof(stored_row) + (options->dimension + note_doubles) * sizeof(double);
    *made = (gallery){
        .kernel = chosen,
        .cosine = options->cosine,
        .dimension = options->dimension,
        .segments = segments,
        .note_size = options->note_size,
        .row_size = row_size,
        .chunk_rows = rows_in_chunk(options->dimension, row_size),
        .encoded = encoded,
    };
    *created = made;
    return RLDA_OK;
}

static void drop_last_chunk(gallery *gallery) {
    memory_free(gallery->chunks[--gallery->chunk_count].bank);
}

void gallery_destroy(gallery *gallery) {
    if (gallery == NULL) {
        return;
    }
    while (gallery->chunk_count > 0) {
        drop_last_chunk(gallery);
    }
    memory_free(gallery->chunks);
    memory_free(gallery->encoded);
    index_map_free(&gallery->positions);
    memory_free(gallery);
}

size_t gallery_count(const gallery *gallery) {
    return gallery->count;
}

/* A scan and its rescoring miss the TLB far less on huge pages. Refusal does no harm. */
static void ask_for_huge_pages(uint8_t *block, size_t size) {
    size_t skipped = -(uintptr_t)block % HUGE_PAGE;
    madvise(block + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

/* Finds the next chunk its memory. A small gallery allocates each chunk alone. A large one takes a
 * bank of them at once, with all their codes in one run before all their rows. */
static bool place_chunk(const gallery *gallery, size_t scanned_bytes, chunk *placed) {
    size_t row_bytes = gallery->chunk_rows * gallery->row_size;
    size_t count = BANK_BYTES / (scanned_bytes + row_bytes);
    count = count == 0 || gallery->chunk_count < count ? 1 : count;
    if (gallery->chunk_count % count != 0) {
        const chunk *last = &gallery->chunks[gallery->chunk_count - 1];
        *placed = (chunk){.codes = last->codes + scanned_bytes, .rows = last->rows + row_bytes};
        return true;
    }
    uint8_t *bank = memory_aligned(count, scanned_bytes + row_bytes);
    if (bank == NULL) {
        return false;
    }
    if (count > 1) {
        ask_for_huge_pages(bank, count * (scanned_bytes + row_bytes));
    }
    *placed = (chunk){.bank = bank, .codes = bank, .rows = (char *)bank + count * scanned_bytes};
    return true;
}

static bool add_chunk(gallery *gallery) {
    size_t rows = gallery->chunk_rows;
    size_t code_bytes = rows * ((gallery->dimension + CODES_QUAD - 1) / CODES_QUAD * CODES_QUAD);
    size_t bytes =
        code_bytes + (2 * gallery->segments + 2) * rows * sizeof(float) + rows * sizeof(int64_t);
    if (!memory_grow(&gallery->chunks, &gallery->chunk_capacity, gallery->chunk_count + 1,
                     sizeof *gallery->chunks) ||
        !place_chunk(gallery, bytes, &gallery->chunks[gallery->chunk_count])) {
        return false;
    }
    chunk *added = &gallery->chunks[gallery->chunk_count++];
    memset(added->codes, 0, bytes);
    added->scales = (float *)(added->codes + code_bytes);
    added->tails = added->scales + gallery->segments * rows;
    added->errors = added->tails + gallery->segments * rows;
    added->lengths = added->errors + rows;
    added->ids = (int64_t *)(added->lengths + rows);
    return true;
}

static void store_codes(gallery *gallery, chunk *chunk, size_t slot) {
    const stored_row *row = chunk_row(gallery, chunk, slot);
    chunk->errors[slot] = codes_encode(row->numbers, gallery->dimension, row->length,
                                       gallery->kernel->range, gallery->encoded);
    for (size_t index = 0; index < gallery->segments; index++) {
        const code_segment *segment = &gallery->encoded[index];
        size_t quads = codes_quads(gallery->dimension, index);
        uint8_t *target = chunk_codes(gallery, chunk, index) +
                          slot / KERNEL_BLOCK * quads * KERNEL_STEP +
                          slot % KERNEL_BLOCK * CODES_QUAD;
        for (size_t quad = 0; quad < quads; quad++) {
            uint32_t four = 0;
            memcpy(&four, segment->codes + quad * CODES_QUAD, sizeof four);
            four ^= 0x01010101U * KERNEL_CODE_OFFSET;
            memcpy(target + quad * KERNEL_STEP, &four, sizeof four);
        }
        chunk->scales[index * gallery->chunk_rows + slot] = segment->scale;
        chunk->tails[index * gallery->chunk_rows + slot] = segment->tail;
    }
}

/* Gives the first `used` rows of a chunk a unit that fits the longest of them. */
static void choose_unit(const gallery *gallery, chunk *chunk, size_t used) {
    chunk->unit = sqrt(SMALLEST_SQUARED_LENGTH);
    for (size_t slot = 0; slot < used; slot++) {
        chunk->unit = fmax(chunk->unit, 2 * chunk_row(gallery, chunk, slot)->length);
    }
    for (size_t slot = 0; slot < used; slot++) {
        chunk->lengths[slot] = (float)(chunk_row(gallery, chunk, slot)->length / chunk->unit);
    }
}

/* Derives all that the scan reads from the stored row. */
static void index_row(gallery *gallery, size_t position) {
    chunk *chunk = &gallery->chunks[position / gallery->chunk_rows];
    size_t slot = position % gallery->chunk_rows;
    store_codes(gallery, chunk, slot);
    chunk->ids[slot] = chunk_row(gallery, chunk, slot)->id;
    double length = chunk_row(gallery, chunk, slot)->length;
    if (gallery->cosine) {
        chunk->lengths[slot] = 1;
    } else if (length < chunk->unit) {
        chunk->lengths[slot] = (float)(length / chunk->unit);
    } else {
        size_t rest = gallery->count - (position - slot);
        choose_unit(gallery, chunk, rest < gallery->chunk_rows ? rest : gallery->chunk_rows);
    }
}

rlda_status gallery_put(gallery *gallery, int64_t id, const double *row, const void *note,
                        rlda_error *error) {
    size_t position = index_map_get(&gallery->positions, id);
    if (position == INDEX_MAP_ABSENT) {
        position = gallery->count;
        bool full = position == gallery->chunk_count * gallery->chunk_rows;
        if (position == INDEX_MAP_ABSENT || (full && !add_chunk(gallery)) ||
            !index_map_put(&gallery->positions, id, (uint32_t)position)) {
            return error_no_memory(error);
        }
        gallery->count++;
    }
    stored_row *stored = gallery_row(gallery, position);
    stored->id = id;
    stored->length = gallery_length(gallery, row);
    memcpy(stored->numbers, row, gallery->dimension * sizeof *row);
    if (gallery->note_size > 0) {
        memcpy(stored->numbers + gallery->dimension, note, gallery->note_size);
    }
    index_row(gallery, position);
    return RLDA_OK;
}

void gallery_remove(gallery *gallery, int64_t id) {
    uint32_t position = index_map_get(&gallery->positions, id);
    if (position == INDEX_MAP_ABSENT) {
        return;
    }
    index_map_remove(&gallery->positions, id);
    const stored_row *last = gallery_row(gallery, --gallery->count);
    if (position != gallery->count) {
        memcpy(gallery_row(gallery, position), last, gallery->row_size);
        index_map_put(&gallery->positions, last->id, position);
        index_row(gallery, position);
    }
    while (gallery->count + gallery->chunk_rows <= gallery->chunk_count * gallery->chunk_rows) {
        drop_last_chunk(gallery);
    }
}

gallery_entry gallery_find(const gallery *gallery, int64_t id) {
    uint32_t position = index_map_get(&gallery->positions, id);
    if (position == INDEX_MAP_ABSENT) {
        return (gallery_entry){0};
    }
    const stored_row *row = gallery_row(gallery, position);
    return (gallery_entry){row->numbers, row->numbers + gallery->dimension};
}

double gallery_length(const gallery *gallery, const double *vector) {
    double squared = gallery->kernel->dot(vector, vector, gallery->dimension);
    return squared < SMALLEST_SQUARED_LENGTH ? 0 : sqrt(squared);
}

double gallery_merit(const gallery *gallery, const double *probe, double probe_length,
                     const stored_row *row) {
    if (!gallery->cosine) {
        return -gallery->kernel->squared_distance(probe, row->numbers, gallery->dimension);
    }
    double lengths = probe_length * row->length;
    if (lengths == 0) {
        return 0;
    }
    double cosine = gallery->kernel->dot(probe, row->numbers, gallery->dimension) / lengths;
    return cosine > 1 ? 1 : cosine < -1 ? -1 : cosine;
}

double gallery_score_of_merit(const gallery *gallery, double merit) {
    return gallery->cosine ? merit : 0 - sqrt(-merit); /* never a negative zero */
}

double gallery_score(const gallery *gallery, const double *probe, int64_t id) {
    const stored_row *row = gallery_row(gallery, index_map_get(&gallery->positions, id));
    return gallery_score_of_merit(
        gallery, gallery_merit(gallery, probe, gallery_length(gallery, probe), row));
}

double gallery_distance(const gallery *gallery, const double *first, const double *second) {
    return sqrt(gallery->kernel->squared_distance(first, second, gallery->dimension));
}
