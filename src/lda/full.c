/* Whitening by the within-subject scatter, shrunk toward a target, in the whole feature space. */
#include "lda/methods.h"

#include "base/memory.h"

#include <float.h>
#include <math.h>

/* Spread within subjects below this share of the total is rounding. */
static const double NO_SPREAD = 1e-20;
/* A smaller ridge is lost in the rounding of a singular scatter. */
static const double LEAST_SHRINKAGE = 1e-9;

static double shrinkage_unit(const problem *source, const double *scales, size_t rank) {
    double within = problem_within_variance(source, scales);
    double total = problem_total_variance(source, scales);
    if (within > NO_SPREAD * total) {
        return within / (double)larger(rank, 1);
    }
    return total > 0 ? total : 1;
}

static bool prepare_square(const scatter *within, full_basis *made) {
    if (!scatter_expand(within, &made->square)) {
        return false;
    }
    if (made->scales != NULL) {
        matrix_scale_columns(made->square, made->scales);
        for (size_t i = 0; i < made->features; i++) {
            vector_scale(matrix_row(made->square, i), made->features, made->scales[i]);
        }
    }
    return true;
}

static bool prepare_spectrum(const scatter *within, full_basis *made) {
    const double cutoff = 1e-10;
    if (made->scales == NULL) {
        return scatter_spectrum(within, SIZE_MAX, cutoff, &made->spectrum);
    }
    scatter scaled = {.weight = within->weight};
    bool done = matrix_copy(&scaled.rows, within->rows);
    if (done) {
        matrix_scale_columns(scaled.rows, made->scales);
        done = scatter_spectrum(&scaled, SIZE_MAX, cutoff, &made->spectrum);
    }
    scatter_free(&scaled);
    return done;
}

bool full_basis_create(const problem *source, const double *scales, size_t rank, full_basis *made) {
    *made = (full_basis){.features = source->features,
                         .scales = scales,
                         .unit = shrinkage_unit(source, scales, rank)};
    const scatter *within = &source->within;
    /* A deflation passes twice over its rows, and a triangle once over half a square. */
    bool few = !scatter_is_square(within) && 4 * within->rows.rows < source->features;
    return few ? prepare_spectrum(within, made) : prepare_square(within, made);
}

void full_basis_free(full_basis *owned) {
    matrix_free(&owned->square);
    spectrum_free(&owned->spectrum);
}

static bool make_deflation(const full_basis *basis, double ridge, linear_map *made) {
    made->form = MAP_DEFLATION;
    made->scales = memory_allocate(basis->features, sizeof *made->scales);
    if (made->scales == NULL || !matrix_copy(&made->matrix, basis->spectrum.vectors)) {
        return false;
    }
    for (size_t i = 0; i < basis->features; i++) {
        made->scales[i] = (basis->scales != NULL ? basis->scales[i] : 1) / sqrt(ridge);
    }
    for (size_t i = 0; i < made->matrix.rows; i++) {
        double remaining = sqrt(ridge / (ridge + basis->spectrum.values[i]));
        vector_scale(matrix_row(made->matrix, i), basis->features, sqrt(1 - remaining));
    }
    return true;
}

bool full_whitening(const full_basis *basis, double shrinkage, linear_map *made) {
    *made = (linear_map){.form = MAP_TRIANGLE};
    double ridge = fmax(shrinkage, LEAST_SHRINKAGE) * basis->unit;
    if (basis->square.data == NULL) {
        return make_deflation(basis, ridge, made);
    }
    if (!matrix_inverse_root(&made->matrix, basis->square, ridge)) {
        return false;
    }
    if (basis->scales != NULL) {
        matrix_scale_columns(made->matrix, basis->scales);
    }
    return true;
}

static bool whiten_between(const scatter *between, const linear_map *whitening, scatter *made) {
    *made = (scatter){.weight = between->weight};
    if (!scatter_is_square(between)) {
        return map_apply(whitening, between->rows, &made->rows);
    }
    if (!map_apply(whitening, between->square, &made->square)) {
        return false;
    }
    matrix_transpose(made->square);
    return map_apply_into(whitening, made->square, made->square);
}

bool full_fit(const problem *source, const linear_map *whitening, size_t components,
              discriminant *made) {
    *made = (discriminant){.whole = true};
    scatter between = {0};
    spectrum leading = {0};
    double cutoff = (double)larger(source->subjects, source->features) * DBL_EPSILON;
    bool done = whiten_between(&source->between, whitening, &between) &&
                scatter_spectrum(&between, source->subjects - 1, cutoff, &leading);
    scatter_free(&between);
    for (size_t i = 0; done && i < leading.vectors.rows; i++) {
        made->variance += leading.values[i];
    }
    if (components > 0) {
        leading.vectors.rows = smaller(leading.vectors.rows, components);
    }
    made->projection.matrix = leading.vectors;
    made->eigenvalues = leading.values;
    return done && map_pull_back(whitening, leading.vectors);
}
