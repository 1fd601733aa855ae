#include "trainer/recipe.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "image/descriptor.h"
#include "rlda/image.h"

#include <stdatomic.h>

recipe recipe_of(const rlda_trial *trial) {
    const rlda_parameters *parameters = &trial->parameters;
    return (recipe){parameters->image_width, parameters->image_height, parameters->descriptor,
                    trial->layout, trial->mirrored};
}

void recipe_record(const recipe *steps, rlda_trial *trial) {
    trial->parameters.image_width = steps->width;
    trial->parameters.image_height = steps->height;
    trial->parameters.descriptor = steps->descriptor;
    trial->layout = steps->layout;
    trial->mirrored = steps->mirrored;
}

bool recipe_equal(const recipe *one, const recipe *other) {
    return one->width == other->width && one->height == other->height &&
           one->descriptor == other->descriptor && one->layout == other->layout &&
           one->mirrored == other->mirrored;
}

size_t recipe_features(const recipe *steps) {
    size_t pixels = (size_t)steps->width * steps->height;
    if (steps->descriptor == RLDA_DESCRIPTOR_PIXELS) {
        return pixels;
    }
    bool known =
        steps->descriptor == RLDA_DESCRIPTOR_GRADIENT && steps->layout < DESCRIPTOR_LAYOUTS;
    return known && pixels > 0 ? descriptor_size(steps->layout, steps->mirrored) : 0;
}

rlda_status recipe_of_model(const rlda_model *model, recipe *steps, rlda_error *error) {
    const rlda_model_info *info = rlda_model_describe(model);
    *steps = recipe_of(&info->chosen);
    if (!info->images || recipe_features(steps) != info->features) {
        return error_set(error, RLDA_DAMAGED, "damaged_model",
                         "the model describes images in an unknown way; train it again");
    }
    return RLDA_OK;
}

static bool describe_cropped(const recipe *steps, const rlda_input *image, float *row) {
    if (steps->descriptor == RLDA_DESCRIPTOR_PIXELS) {
        const uint8_t *pixels = image->data;
        for (size_t i = 0, count = rlda_input_size(image); i < count; i++) {
            row[i] = pixels[i];
        }
        return true;
    }
    cells *measured = memory_allocate(1, sizeof *measured);
    bool described = measured != NULL && cells_measure(image, measured);
    if (described) {
        descriptor_pool(measured, steps->layout, steps->mirrored, row);
    }
    memory_free(measured);
    return described;
}

/* Going through the common size makes a large probe as blurred as the small samples were. */
static bool describe(const recipe *steps, const rlda_input *image, float *row) {
    if (image->width == steps->width && image->height == steps->height) {
        return describe_cropped(steps, image, row);
    }
    rlda_input cropped = {0};
    bool described =
        rlda_image_crop(image, steps->width, steps->height, &cropped, NULL) == RLDA_OK &&
        describe_cropped(steps, &cropped, row);
    rlda_image_free(&cropped);
    return described;
}

typedef struct {
    const recipe *steps;
    const rlda_input *images;
    float *rows;
    atomic_bool failed;
} batch;

static void describe_one(void *context, size_t index, size_t worker) {
    (void)worker;
    batch *work = context;
    float *row = work->rows + index * recipe_features(work->steps);
    if (!describe(work->steps, &work->images[index], row)) {
        atomic_store(&work->failed, true);
    }
}

rlda_status recipe_apply(const recipe *steps, const rlda_input *images, size_t count, float *rows,
                         rlda_error *error) {
    batch work = {.steps = steps, .images = images, .rows = rows};
    parallel_for(count, describe_one, &work);
    return atomic_load(&work.failed) ? error_no_memory(error) : RLDA_OK;
}
