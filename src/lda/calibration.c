#include "lda/calibration.h"

#include "base/error.h"
#include "base/memory.h"
#include "lda/scoring.h"

#include <math.h>

enum {
    LEAST_SUBJECTS = 4,       /* to leave one out */
    LEAST_SUBJECTS_ALONE = 8, /* and to rely on strangers with no spread known */
    YARDSTICK_SUBJECTS = 128
};

/* Distances below this share of those between subjects are rounding, as in a witness's floats. */
static const double ROUNDING = 1e-6;

typedef struct {
    tail_counts tail;
    size_t stranger_subjects;
    outcome chosen;
    outcome baseline;
} findings;

typedef struct {
    study *work;
    const rlda_model *model;
    bool measure_error;
    uint32_t components;
    double raw_variance;
    fold_plan plan;
    findings *folds;
    /* Whole-space distances, by kept sample, or 0: to its own mean as a member, and to the nearest
     * mean as a stranger. */
    double *own;
    double *foreign;
} survey;

/* One fold, fitted and scored. */
typedef struct {
    fold split;
    stage data;
    linear_map map;
    matrix points;
    scoring scores;
    double stretch; /* from its squared distances to the model's */
} round_state;

/* The mean squared gap between successive subjects of the gallery, under a map. */
static bool measure_yardstick(const lda_samples *samples, const fold *split, const linear_map *map,
                              double *length) {
    size_t count = smaller(split->gallery_size - 1, YARDSTICK_SUBJECTS);
    matrix steps = {0};
    matrix mapped = {0};
    bool done = matrix_create(&steps, count, samples->features);
    for (size_t i = 0; done && i < count; i++) {
        vector_subtract(matrix_row(steps, i), samples_mean(samples, split->gallery[i]),
                        samples_mean(samples, split->gallery[i + 1]), samples->features);
    }
    done = done && map_apply(map, steps, &mapped);
    *length = done ? vector_dot(mapped.data, mapped.data, count * mapped.columns) : 0;
    matrix_free(&steps);
    matrix_free(&mapped);
    return done;
}

/* A fit on fewer samples has another scale, which shows in the distances between the same means. */
static bool measure_stretch(const survey *all, round_state *round) {
    double here = 0;
    double there = 0;
    bool done =
        measure_yardstick(round->data.problem.samples, &round->split, &round->map, &here) &&
        measure_yardstick(all->work->samples, &round->split, model_embedding(all->model), &there);
    round->stretch = here > 0 ? there / here : 1;
    return done;
}

/* Where the decision measures its distance, and what takes squares there to the model's scale. */
static matrix whole_space(const survey *all, const round_state *round, double *factor) {
    double scale = all->model->witness_scale;
    *factor = scale > 0 ? scale * scale : round->stretch;
    return scale > 0 ? round->data.points : round->points;
}

static void note_members(survey *all, const round_state *round) {
    double factor = 0;
    matrix points = whole_space(all, round, &factor);
    for (size_t i = 0; i < round->split.members; i++) {
        double gap = scoring_own_gap(&round->split, &round->data.problem, points, i);
        all->own[round->split.probes[i].kept] = sqrt(factor * gap);
    }
}

/* One subject enrolled under two names is no stranger to itself. */
static bool are_twins(const survey *all, size_t one, size_t other) {
    const lda_samples *samples = all->work->samples;
    return vector_gap(samples_mean(samples, one), samples_mean(samples, other),
                      samples->features) <= ROUNDING * ROUNDING * all->raw_variance;
}

static void note_strangers(survey *all, round_state *round, findings *found) {
    const fold *split = &round->split;
    rlda_metric metric = all->model->info.chosen.parameters.metric;
    double to_unit = metric == RLDA_METRIC_COSINE ? 1 : round->stretch / all->model->rule.variance;
    double factor = 0;
    matrix points = whole_space(all, round, &factor);
    for (size_t i = split->members; i < split->members + split->strangers; i++) {
        const double *gaps = scoring_gaps(&round->scores, i, metric);
        size_t nearest = 0;
        for (size_t j = 1; j < split->gallery_size; j++) {
            nearest = gaps[j] < gaps[nearest] ? j : nearest;
        }
        size_t kept = split->probes[i].kept;
        if (!are_twins(all, all->work->samples->kept[kept].subject, split->gallery[nearest])) {
            tail_count(&found->tail, gaps, split->gallery_size, to_unit);
            all->foreign[kept] =
                sqrt(factor * vector_gap(matrix_row(points, split->gallery_size + i),
                                         matrix_row(points, nearest), points.columns));
        }
    }
    found->stranger_subjects = split->stranger_subjects;
}

static bool survey_fold(survey *all, round_state *round, findings *found) {
    const rlda_trial *chosen = &all->model->info.chosen;
    rlda_parameters parameters = chosen->parameters;
    parameters.components = all->components;
    if (!stage_create(all->work, &round->split, chosen->diagonal_target, &round->data) ||
        !stage_fit(all->work, &round->data, &parameters, &round->map) ||
        !map_apply(&round->map, round->data.points, &round->points) ||
        !scoring_create(&round->split, &round->data.problem, round->points, &round->scores) ||
        !measure_stretch(all, round)) {
        return false;
    }
    note_members(all, round);
    note_strangers(all, round, found);
    return !all->measure_error ||
           (scoring_judge(&round->scores, parameters.metric, &found->chosen) &&
            scoring_baseline(&round->split, &round->data, &found->baseline));
}

static bool run_round(void *context, size_t index, size_t worker) {
    survey *all = context;
    round_state round = {0};
    bool done = fold_create(all->work->samples, &all->plan, index, &round.split) &&
                (round.split.members + round.split.strangers == 0 ||
                 round.split.gallery_size == 0 || survey_fold(all, &round, &all->folds[index]));
    scoring_free(&round.scores);
    matrix_free(&round.points);
    map_free(&round.map);
    stage_free(&round.data);
    fold_free(&round.split);
    return done && study_step(all->work, worker);
}

/* Moves the distances above `least` to the front, and counts them. */
static size_t keep_above(double *distances, size_t count, double least) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (distances[i] > least) {
            distances[kept++] = distances[i];
        }
    }
    return kept;
}

/* Past nearly all the distances seen, by more the more they vary and the fewer they are. */
static double generous_bound(double *distances, size_t count) {
    double typical = scoring_quantile(distances, count, 0.5);
    double high = scoring_quantile(distances, count, 0.99);
    double doubt = 1 / sqrt((double)count);
    return high * (1.1 + doubt) + (high - typical) * (0.5 + 4 * doubt);
}

static void conclude(survey *all, rlda_model *model) {
    findings *total = &all->folds[0];
    for (size_t i = 1; i < all->plan.count; i++) {
        tail_merge(&total->tail, &all->folds[i].tail);
        total->stranger_subjects += all->folds[i].stranger_subjects;
        outcome_add(&total->chosen, all->folds[i].chosen);
        outcome_add(&total->baseline, all->folds[i].baseline);
    }
    decision_rule *rule = &model->rule;
    size_t kept = all->work->samples->kept_count;
    double unit = model->witness_scale > 0 ? 1 : sqrt(rule->variance);
    size_t members = keep_above(all->own, kept, 1e-12 * unit);
    size_t strangers = keep_above(all->foreign, kept, 0);
    rlda_calibration *evidence = &model->info.calibration;
    *evidence = (rlda_calibration){.member_scores = members};
    if (strangers > 0 && (members > 0 || model->info.subjects >= LEAST_SUBJECTS_ALONE)) {
        bool cosine = model->info.chosen.parameters.metric == RLDA_METRIC_COSINE;
        rule->basis = BASIS_STRANGERS;
        tail_fit(&total->tail, cosine ? 1 : sqrt(rule->variance), total->stranger_subjects,
                 &rule->strangers);
        evidence->stranger_subjects = total->stranger_subjects;
        evidence->stranger_scores = total->tail.probe_count;
        evidence->gallery_size = (uint64_t)llround(rule->strangers.gallery);
    } else if (members > 0) {
        rule->basis = BASIS_SPREAD;
    }
    if (members > 0) {
        rule->bound = fmax(generous_bound(all->own, members), ROUNDING * unit);
    } else if (strangers > 0) {
        /* A member lies no further from its subject than strangers do from theirs. */
        rule->bound = scoring_quantile(all->foreign, strangers, 0.95);
    }
    evidence->basis = model_basis_name(rule->basis);
    if (all->measure_error) {
        model->info.chosen.held_out_error = outcome_error(total->chosen);
        model->info.baseline_error = outcome_error(total->baseline);
    }
}

rlda_status calibration_make(study *work, const calibration_request *request, rlda_model *model,
                             rlda_error *error) {
    const lda_samples *samples = work->samples;
    fold_plan plan = fold_plan_calibration(samples, samples->subject_count >= LEAST_SUBJECTS);
    survey all = {.work = work,
                  .model = model,
                  .measure_error = request->measure_error,
                  .components = request->components,
                  .raw_variance = request->raw_variance,
                  .plan = plan,
                  .folds = memory_zeroed(plan.count, sizeof *all.folds),
                  .own = memory_zeroed(samples->kept_count, sizeof *all.own),
                  .foreign = memory_zeroed(samples->kept_count, sizeof *all.foreign)};
    study_begin(work, 1, plan.count);
    rlda_status status = all.folds && all.own && all.foreign
                             ? study_run(work, plan.count, run_round, &all, error)
                             : error_no_memory(error);
    if (status == RLDA_OK) {
        conclude(&all, model);
    }
    memory_free(all.folds);
    memory_free(all.own);
    memory_free(all.foreign);
    return status;
}
