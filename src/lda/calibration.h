/* Measuring what a decision needs, on subjects and samples left out of the fit. */
#ifndef LDA_CALIBRATION_H
#define LDA_CALIBRATION_H

#include "lda/model.h"
#include "lda/study.h"

typedef struct {
    uint32_t components; /* as asked for */
    double raw_variance; /* of the features, in total */
    bool measure_error;  /* the same folds are to give the held-out errors */
} calibration_request;

/* Fills the rule and its evidence in a fitted model. Takes the rest of the study's progress. */
rlda_status calibration_make(study *work, const calibration_request *request, rlda_model *model,
                             rlda_error *error);

#endif
