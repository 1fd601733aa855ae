/* Trains on two subjects through the installed headers, and prints who is nearest to a probe. */
#include <rlda/rlda.h>

#include <stdio.h>

int main(void) {
    static const double numbers[][2] = {{0.2, 0.9}, {0.8, 0.1}, {0.7, 0.2}};
    const rlda_sample samples[] = {{1, rlda_vector(numbers[0], 2)},
                                   {2, rlda_vector(numbers[1], 2)}};
    const rlda_input probe = rlda_vector(numbers[2], 2);
    rlda_trainer *trainer = NULL;
    rlda_model *model = NULL;
    rlda_recognizer *recognizer = NULL;
    rlda_result result;
    rlda_error error;

    bool failed = rlda_trainer_create(&trainer, &error) ||
                  rlda_trainer_add(trainer, samples, 2, &error) ||
                  rlda_trainer_fit(trainer, NULL, &model, &error) ||
                  rlda_recognizer_create(model, trainer, &recognizer, &error) ||
                  rlda_identify(recognizer, &probe, 1, NULL, &result, NULL, &error);
    if (failed) {
        fprintf(stderr, "%s\n", error.message);
    } else {
        printf("nearest: %d\n", (int)result.nearest.subject);
    }
    rlda_recognizer_destroy(recognizer);
    rlda_model_destroy(model);
    rlda_trainer_destroy(trainer);
    return failed;
}
