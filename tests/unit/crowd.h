/* Seeded subjects for the tests of the recognizer and of evaluation. */
#ifndef TESTS_CROWD_H
#define TESTS_CROWD_H

#include "base/random.h"
#include "rlda/input.h"

enum { CROWD_DIMENSION = 12, CROWD_MOST = 3000 };

/* Start from {0}, and set the spread. */
typedef struct {
    double spread; /* about standard normal centres */
    uint64_t random;
    size_t count;
    rlda_sample samples[CROWD_MOST];
    double numbers[CROWD_MOST][CROWD_DIMENSION];
} crowd;

/* Appends `each` new samples of each subject from `first` to `last`, and returns where they are. */
static inline rlda_sample *crowd_draw(crowd *people, rlda_subject first, rlda_subject last,
                                      size_t each) {
    size_t start = people->count;
    for (size_t i = 0; i < (size_t)(last - first + 1) * each; i++, people->count++) {
        rlda_subject subject = first + (rlda_subject)(i / each);
        uint64_t centre = random_mix((uint64_t)subject + 1);
        double *numbers = people->numbers[people->count];
        for (size_t j = 0; j < CROWD_DIMENSION; j++) {
            numbers[j] = random_normal(&centre) + people->spread * random_normal(&people->random);
        }
        people->samples[people->count] =
            (rlda_sample){subject, rlda_vector(numbers, CROWD_DIMENSION)};
    }
    return people->samples + start;
}

#endif
