/* Learns two subjects from three samples each, and names a probe. */
#include <rlda/rlda.h>
#include <stdio.h>

int main(void) {
    double rows[][2] = {{1, 1.1}, {1.2, 0.9}, {0.8, 1}, {5, 3.1}, {5.2, 2.8}, {4.9, 3}};
    rlda_sample samples[6];
    for (int i = 0; i < 6; i++) {
        samples[i] = (rlda_sample){.subject = 1 + i / 3, .input = rlda_vector(rows[i], 2)};
    }
    rlda_input probe = rlda_vector((double[]){5.1, 3}, 2);
    rlda_trainer *trainer;
    rlda_model *model;
    rlda_recognizer *recognizer;
    rlda_result result;
    rlda_error error;
    if (rlda_trainer_create(&trainer, &error) || rlda_trainer_add(trainer, samples, 6, &error) ||
        rlda_trainer_fit(trainer, NULL, &model, &error) ||
        rlda_recognizer_create(model, trainer, &recognizer, &error) ||
        rlda_identify(recognizer, &probe, 1, NULL, &result, NULL, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("%s: subject %d\n", rlda_decision_name(result.decision), (int)result.nearest.subject);
}
