/* Fits the published R-LDA, saves the model at the given path, loads it, and projects a vector. */
#include <rlda/rlda.h>
#include <stdio.h>

static rlda_status fit_and_save(const char *path, rlda_error *error) {
    double rows[][2] = {{0, 0}, {0, 2}, {4, 0}, {4, 2}};
    rlda_sample samples[4];
    for (int i = 0; i < 4; i++) {
        samples[i] = (rlda_sample){.subject = i / 2, .input = rlda_vector(rows[i], 2)};
    }
    rlda_fit_options options = {.parameters = rlda_parameters_default()};
    options.parameters.method = RLDA_METHOD_DIRECT;

    rlda_trainer *trainer = NULL;
    rlda_model *model = NULL;
    bool failed =
        rlda_trainer_create(&trainer, error) || rlda_trainer_add(trainer, samples, 4, error) ||
        rlda_trainer_fit(trainer, &options, &model, error) || rlda_model_save(model, path, error);
    rlda_model_destroy(model);
    rlda_trainer_destroy(trainer);
    return failed ? error->status : RLDA_OK;
}

int main(int count, char **arguments) {
    const char *path = count > 1 ? arguments[1] : "model.rlda";
    rlda_input probe = rlda_vector((double[]){5, 7}, 2);
    double projection[1]; /* two subjects give one component */
    rlda_model *model = NULL;
    rlda_error error;
    bool failed = fit_and_save(path, &error) || rlda_model_load(path, &model, &error) ||
                  rlda_project(model, &probe, 1, projection, &error);
    if (failed) {
        fprintf(stderr, "%s\n", error.message);
    } else {
        printf("%g\n", projection[0]);
    }
    rlda_model_destroy(model);
    return failed;
}
