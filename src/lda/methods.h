/* The two discriminants. docs/maths.md derives them. */
#ifndef LDA_METHODS_H
#define LDA_METHODS_H

#include "lda/map.h"
#include "lda/problem.h"

typedef struct {
    linear_map projection;
    double *eigenvalues; /* each row's between-subject variance */
    double variance;     /* between subjects, in the space where the method scores */
    bool whole;          /* that space shows every direction of the features */
} discriminant;

/* Fills the parameters left open with those that Lu's function uses for these sample counts. */
void direct_defaults(const lda_samples *samples, rlda_parameters *parameters);

/* `features` is their number before any change to coordinates. */
bool direct_fit(const problem *source, const rlda_parameters *parameters, size_t features,
                discriminant *made);
/* The same projection but for a rotation, which no score can see, at less cost. */
bool direct_map(const problem *source, const rlda_parameters *parameters, size_t features,
                linear_map *made);

/* What the full method needs of a problem, whatever the shrinkage. */
typedef struct {
    size_t features;
    const double *scales; /* borrowed; NULL for the identity target */
    double unit;          /* of shrinkage */
    matrix square;        /* the scaled within-subject scatter, */
    spectrum spectrum;    /* or its eigenpairs where they are few */
} full_basis;

/* `rank` is that which the within-subject scatter of all the samples can have. */
bool full_basis_create(const problem *source, const double *scales, size_t rank, full_basis *made);
void full_basis_free(full_basis *owned);

bool full_whitening(const full_basis *basis, double shrinkage, linear_map *made);
bool full_fit(const problem *source, const linear_map *whitening, size_t components,
              discriminant *made);

#endif
