#include "trainer/choice.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "image/resample.h"
#include "trainer/stage.h"

#include <math.h>
#include <stdlib.h>

enum {
    DEFAULT_PIXELS = 16384,
    PANEL_IMAGES = 400,
    PANEL_EACH = 4, /* a subject's share of the panel, at least */
    LEAST_REPEATS = 5,
    AMPLE_REPEATS = 20,
    LEAST_WHITENED = 10,   /* subjects, for their own spread to be worth learning from */
    PIXELS_AFFORDED = 2000 /* the most images, or else pixels, on which pixels train quickly */
};

/* To displace an earlier and safer recipe, one must cut the loss to this share, and by so many
 * probes more. */
static const double CLEARLY_BETTER = 0.97;
static const double LEAST_GAIN = 0.3;
static const double PIXELS_WORTH_TRYING = 0.05; /* the descriptor's held-out error */
static const double WHITENING_FLOOR = 0.005;    /* of the largest spread between subjects */
static const double TWIN_SHARE = 0.06;          /* of a squared distance; half is usual */

/* The images on which recipes are compared, each subject's side by side. */
typedef struct {
    rlda_sample samples[PANEL_IMAGES];
    size_t count;
} panel;

typedef struct {
    uint64_t rank; /* of its subject: shuffled, but those with one image last */
    const rlda_sample *sample;
} ticket;

static int compare_tickets(const void *one, const void *other) {
    const ticket *a = one;
    const ticket *b = other;
    if (a->rank != b->rank) {
        return a->rank < b->rank ? -1 : 1;
    }
    if (a->sample->subject != b->sample->subject) {
        return a->sample->subject < b->sample->subject ? -1 : 1;
    }
    return (a->sample > b->sample) - (a->sample < b->sample);
}

static rlda_status draw_panel(const album *images, panel *drawn, rlda_error *error) {
    ticket *tickets = memory_allocate(images->count, sizeof *tickets);
    if (tickets == NULL) {
        return error_no_memory(error);
    }
    for (size_t i = 0; i < images->count; i++) {
        rlda_subject subject = images->samples[i].subject;
        uint64_t alone = index_map_get(&images->subjects, subject) == 1;
        tickets[i] =
            (ticket){alone << 63 | random_mix((uint64_t)subject) >> 1, &images->samples[i]};
    }
    qsort(tickets, images->count, sizeof *tickets, compare_tickets);
    size_t share = PANEL_IMAGES / images->subjects.count;
    share = images->count <= PANEL_IMAGES ? PANEL_IMAGES : share < PANEL_EACH ? PANEL_EACH : share;
    drawn->count = 0;
    for (size_t first = 0, has = 0; first < images->count; first += has) {
        has = index_map_get(&images->subjects, tickets[first].sample->subject);
        size_t taken = has < share ? has : share;
        for (size_t i = 0; i < taken && drawn->count < PANEL_IMAGES; i++) {
            drawn->samples[drawn->count++] = *tickets[first + i * has / taken].sample;
        }
    }
    memory_free(tickets);
    return RLDA_OK;
}

static uint32_t scale_side(uint32_t side, uint32_t to, uint32_t from) {
    return (uint32_t)fmin(fmax(round((double)side * to / from), 1), DEFAULT_PIXELS);
}

/* Given one side, the other follows the commonest shape. */
static rlda_status choose_size(const album *images, const rlda_parameters *given, recipe *steps,
                               rlda_error *error) {
    uint32_t width = 0;
    uint32_t height = 0;
    TRY(album_commonest_shape(images, &width, &height, error));
    steps->width = given->image_width;
    steps->height = given->image_height;
    if (steps->width == 0 && steps->height == 0) {
        resample_limit(&width, &height, DEFAULT_PIXELS);
        steps->width = width;
        steps->height = height;
    } else if (steps->width == 0) {
        steps->width = scale_side(width, steps->height, height);
    } else if (steps->height == 0) {
        steps->height = scale_side(height, steps->width, width);
    }
    return RLDA_OK;
}

/* ---- By rule ---- */

static double squared_distance(const lda_samples *described, size_t features, size_t one,
                               size_t other) {
    const double *a = lda_samples_subject(described, one).mean;
    const double *b = lda_samples_subject(described, other).mean;
    double sum = 0;
    for (size_t i = 0; i < features; i++) {
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    }
    return sum;
}

static bool any_twins(const lda_samples *plain, const lda_samples *folded, size_t features) {
    for (size_t one = 1; one < lda_samples_subjects(plain); one++) {
        for (size_t other = 0; other < one; other++) {
            if (squared_distance(folded, features / 2, one, other) <
                TWIN_SHARE * squared_distance(plain, features, one, other)) {
                return true;
            }
        }
    }
    return false;
}

/* Mirrors, unless two subjects are each other's mirror images, as are the letters b and d. */
static rlda_status mirror_by_rule(const panel *judges, rlda_progress progress, recipe *steps,
                                  rlda_error *error) {
    recipe whole = {steps->width, steps->height, steps->descriptor, DESCRIPTOR_FINE, false};
    recipe half = whole;
    half.mirrored = true;
    lda_samples *plain = NULL;
    lda_samples *folded = NULL;
    rlda_status status = album_describe_samples(judges->samples, judges->count, &whole,
                                                STAGE(progress, 0, 0.5), &plain, error);
    if (status == RLDA_OK) {
        status = album_describe_samples(judges->samples, judges->count, &half,
                                        STAGE(progress, 0.5, 1), &folded, error);
    }
    steps->mirrored = status == RLDA_OK && !any_twins(plain, folded, recipe_features(&whole));
    lda_samples_destroy(plain);
    lda_samples_destroy(folded);
    return status;
}

/* With no spread within subjects to learn from, the direct method evens out the spread between
 * them. That plays down light and pose, which account for its largest directions. */
static void whiten_by_rule(rlda_parameters *parameters) {
    if (parameters->method != RLDA_METHOD_AUTO || !isnan(parameters->shrinkage)) {
        return;
    }
    parameters->method = RLDA_METHOD_DIRECT;
    if (parameters->metric == RLDA_METRIC_AUTO) {
        parameters->metric = RLDA_METRIC_COSINE;
    }
    if (isnan(parameters->eigen_threshold) && isnan(parameters->eigen_replacement)) {
        parameters->eigen_threshold = WHITENING_FLOOR;
        parameters->eigen_replacement = WHITENING_FLOOR;
    }
}

/* ---- On held-out images ---- */

/* A few images beyond each subject's first are evidence only in a collection as small. */
static bool can_hold_out(const album *images) {
    size_t repeats = images->count - images->subjects.count;
    return repeats >= AMPLE_REPEATS || (repeats >= LEAST_REPEATS && 4 * repeats >= images->count);
}

typedef struct {
    const panel *judges;
    rlda_progress progress;
    choice *made;
    size_t rounds;
    double loss; /* these two are the leader's, `made->steps` */
    double held_out_error;
    lda_selection selection;
} contest;

static rlda_status judge(contest *state, const recipe *steps, rlda_error *error) {
    double from = (double)state->rounds++ / CHOICE_MAX_TRIALS;
    double to = (double)state->rounds / CHOICE_MAX_TRIALS;
    double middle = (from + to) / 2;
    lda_samples *described = NULL;
    TRY(album_describe_samples(state->judges->samples, state->judges->count, steps,
                               STAGE(state->progress, from, middle), &described, error));
    rlda_status status = lda_select(described, &state->made->parameters,
                                    STAGE(state->progress, middle, to), &state->selection, error);
    lda_samples_destroy(described);
    return status;
}

/* A recipe under which the subjects cannot be told apart just loses. */
static rlda_status challenge(contest *state, recipe steps, rlda_error *error) {
    rlda_status status = judge(state, &steps, error);
    if (status != RLDA_OK) {
        return status == RLDA_UNUSABLE ? RLDA_OK : status;
    }
    rlda_trial *trial = &state->made->trials[state->made->trial_count++];
    *trial = state->selection.chosen;
    recipe_record(&steps, trial);
    double gain = CLEARLY_BETTER * state->loss - state->selection.loss;
    if (gain * (double)state->selection.probes > LEAST_GAIN) {
        state->made->steps = steps;
        state->loss = state->selection.loss;
        state->held_out_error = trial->held_out_error;
    }
    return RLDA_OK;
}

static recipe as_pixels(const recipe *steps) {
    return (recipe){steps->width, steps->height, RLDA_DESCRIPTOR_PIXELS, 0, false};
}

static rlda_status hold_contest(contest *state, size_t images, rlda_error *error) {
    recipe steps = state->made->steps;
    steps.mirrored = true;
    for (steps.layout = 0; steps.layout < DESCRIPTOR_LAYOUTS; steps.layout++) {
        TRY(challenge(state, steps, error));
    }
    steps = state->made->steps;
    steps.mirrored = false;
    TRY(challenge(state, steps, error));
    steps = as_pixels(&steps);
    if (state->made->parameters.descriptor == RLDA_DESCRIPTOR_AUTO &&
        state->held_out_error > PIXELS_WORTH_TRYING &&
        (images <= PIXELS_AFFORDED || recipe_features(&steps) <= PIXELS_AFFORDED)) {
        TRY(challenge(state, steps, error));
    }
    return RLDA_OK;
}

rlda_status choice_make(const album *images, const rlda_parameters *parameters,
                        rlda_progress progress, choice *made, rlda_error *error) {
    *made = (choice){.steps.descriptor = RLDA_DESCRIPTOR_GRADIENT, .parameters = *parameters};
    TRY(choose_size(images, parameters, &made->steps, error));
    bool by_rule = !can_hold_out(images);
    if (by_rule && images->subjects.count >= LEAST_WHITENED) {
        whiten_by_rule(&made->parameters);
    }
    if (parameters->descriptor == RLDA_DESCRIPTOR_PIXELS) {
        made->steps = as_pixels(&made->steps);
        return RLDA_OK;
    }
    panel judges;
    TRY(draw_panel(images, &judges, error));
    if (by_rule) {
        return mirror_by_rule(&judges, progress, &made->steps, error);
    }
    contest state = {&judges, progress, made, .loss = INFINITY, .held_out_error = 1};
    return hold_contest(&state, images->count, error);
}
