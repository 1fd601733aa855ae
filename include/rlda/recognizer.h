/* A model and a gallery of subjects: finds the nearest, and decides whether to name it.
 * Any number of threads may query at once; a change needs the recognizer to itself. */
#ifndef RLDA_RECOGNIZER_H
#define RLDA_RECOGNIZER_H

#include "rlda/trainer.h"

typedef struct rlda_recognizer rlda_recognizer;

/* The model must outlive the recognizer. With a trainer, the gallery starts with all its subjects,
 * at a cost that for vectors does not grow with their samples; with NULL it starts empty. */
RLDA_API rlda_status rlda_recognizer_create(const rlda_model *model, rlda_trainer *trainer,
                                            rlda_recognizer **recognizer, rlda_error *error);
RLDA_API void rlda_recognizer_destroy(rlda_recognizer *recognizer);

/* Moves each subject's mean by its new samples, and adds subjects not yet there. Fastest with each
 * subject's samples side by side. On failure some of the samples may have been added. */
RLDA_API rlda_status rlda_recognizer_add(rlda_recognizer *recognizer, const rlda_sample *samples,
                                         size_t count, rlda_error *error);
/* Forgets a subject, if it is there. */
RLDA_API void rlda_recognizer_remove(rlda_recognizer *recognizer, rlda_subject subject);
RLDA_API size_t rlda_recognizer_subjects(const rlda_recognizer *recognizer);

typedef enum { RLDA_MATCH, RLDA_UNKNOWN, RLDA_AMBIGUOUS, RLDA_UNCALIBRATED } rlda_decision;

/* "match", "unknown", "ambiguous" or "uncalibrated". */
RLDA_API const char *rlda_decision_name(rlda_decision decision);

typedef struct {
    size_t top_k; /* at least 1 */
    double false_match_rate;
    double threshold; /* decides alone; NAN for the model's own */
    /* Leaves out the subjects for which it returns false; may be NULL. Called from any thread. */
    bool (*admit)(const void *context, rlda_subject subject);
    const void *admit_context;
} rlda_query;

/* The five nearest, at a false match rate of 1%. */
RLDA_API rlda_query rlda_query_default(void);

typedef struct {
    rlda_subject subject;
    double score; /* the cosine, or minus the Euclidean distance, to the subject's mean */
} rlda_candidate;

typedef struct {
    rlda_decision decision;
    const char *reason;     /* static text: why it is no match, and what would help; else NULL */
    rlda_candidate nearest; /* its score is NAN when there is no candidate */
    double threshold;       /* NAN when no score threshold took part */
    size_t candidate_count;
} rlda_result;

/* Fills one result a probe and, unless `candidates` is NULL, `top_k` slots of it a probe with the
 * exact ranking. A null query is the default one. */
RLDA_API rlda_status rlda_identify(const rlda_recognizer *recognizer, const rlda_input *probes,
                                   size_t count, const rlda_query *query, rlda_result *results,
                                   rlda_candidate *candidates, rlda_error *error);

/* Compares each probe with the subject that it claims to be. RLDA_NOT_FOUND if one is absent. */
RLDA_API rlda_status rlda_verify(const rlda_recognizer *recognizer, const rlda_sample *claims,
                                 size_t count, const rlda_query *query, rlda_result *results,
                                 rlda_error *error);

#endif
