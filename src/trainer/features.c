#include "trainer/features.h"

#include "base/memory.h"
#include "lda/lda.h"
#include "trainer/inputs.h"

#include <string.h>

rlda_status features_check(const rlda_model *model, const rlda_input *input, rlda_error *error) {
    const rlda_model_info *info = rlda_model_describe(model);
    return inputs_check(input, info->images ? INPUTS_IMAGES : info->features, error);
}

rlda_status features_extract(const rlda_model *model, const rlda_input *inputs, size_t count,
                             double *rows, rlda_error *error) {
    const rlda_model_info *info = rlda_model_describe(model);
    (void)error;
    for (size_t i = 0; i < count; i++, rows += info->features) {
        for (size_t j = 0; j < info->features; j++) {
            rows[j] = inputs_number(&inputs[i], j);
        }
    }
    return RLDA_OK;
}

rlda_status rlda_project(const rlda_model *model, const rlda_input *inputs, size_t count,
                         double *projections, rlda_error *error) {
    for (size_t i = 0; i < count; i++) {
        rlda_status status = features_check(model, &inputs[i], error);
        if (status != RLDA_OK) {
            error_prefix(error, "inputs[%zu] ", i);
            return status;
        }
    }
    return lda_project(model, inputs, count, projections, error);
}
