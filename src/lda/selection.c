#include "lda/selection.h"

#include "base/error.h"
#include "base/memory.h"
#include "lda/scoring.h"

#include <math.h>

static const double SHRINKAGES[] = {0.003, 0.03, 0.1, 0.3, 1, 3, 100};
static const double USUAL_SHRINKAGE = 1;

enum {
    /* In fewer dimensions, subjects lie behind one another as seen from the mean. */
    COSINE_DIMENSIONS = 7,
    COSINE_BREADTH = 4,
    ENOUGH_PROBES = 20
};

/* The outcomes of one fold. */
typedef struct {
    outcome trials[LDA_MAX_TRIALS];
    outcome baseline;
} fold_outcomes;

typedef struct {
    study *work;
    lda_selection *selection;
    fold_plan plan;
    fold_outcomes *folds;
} contest;

rlda_trial selection_trial(const lda_samples *samples, const rlda_parameters *parameters,
                           rlda_method method, rlda_metric metric) {
    rlda_trial trial = {.parameters = *parameters, .held_out_error = NAN};
    rlda_parameters *own = &trial.parameters;
    own->method = method;
    own->metric = metric;
    if (method == RLDA_METHOD_DIRECT) {
        own->shrinkage = NAN;
        direct_defaults(samples, own);
    } else {
        own->eta = own->eigen_threshold = own->eigen_replacement = own->keep_fraction = NAN;
    }
    return trial;
}

/* Adds the trial under each metric that is open. Those that share a map stand side by side. */
static void enter(const lda_samples *samples, const rlda_parameters *asked, rlda_trial trial,
                  lda_selection *selection) {
    bool open = asked->metric == RLDA_METRIC_AUTO;
    trial.parameters.metric = open ? RLDA_METRIC_EUCLIDEAN : asked->metric;
    selection->trials[selection->trial_count++] = trial;
    if (open && asked->method != RLDA_METHOD_DIRECT &&
        smaller(samples->subject_count - 1, samples->features) >= COSINE_DIMENSIONS) {
        trial.parameters.metric = RLDA_METRIC_COSINE;
        selection->trials[selection->trial_count++] = trial;
    }
}

static void list_trials(const lda_samples *samples, const rlda_parameters *asked,
                        lda_selection *selection) {
    if (asked->method != RLDA_METHOD_FULL) {
        enter(samples, asked, selection_trial(samples, asked, RLDA_METHOD_DIRECT, asked->metric),
              selection);
    }
    /* A handful of samples cannot show that some direction has no spread. */
    double least = 1.5 / (double)(samples->count - samples->subject_count + 1);
    rlda_trial trial = selection_trial(samples, asked, RLDA_METHOD_FULL, asked->metric);
    for (int diagonal = 0; asked->method != RLDA_METHOD_DIRECT && diagonal <= 1; diagonal++) {
        trial.diagonal_target = diagonal;
        if (!isnan(asked->shrinkage)) {
            enter(samples, asked, trial, selection);
            continue;
        }
        for (size_t i = 0; i < COUNT_OF(SHRINKAGES); i++) {
            trial.parameters.shrinkage = SHRINKAGES[i];
            if (SHRINKAGES[i] >= least) {
                enter(samples, asked, trial, selection);
            }
        }
    }
}

static bool share_map(const rlda_trial *one, const rlda_trial *other) {
    return one->parameters.method == other->parameters.method &&
           one->diagonal_target == other->diagonal_target &&
           (one->parameters.method == RLDA_METHOD_DIRECT ||
            one->parameters.shrinkage == other->parameters.shrinkage);
}

/* Judges `count` trials that share a map. */
static bool judge_map(const study *work, const fold *split, stage *data, const rlda_trial *trials,
                      size_t count, outcome *outcomes) {
    matrix points = {0};
    scoring scores = {0};
    linear_map map = {0};
    bool done = stage_fit(work, data, &trials->parameters, &map) &&
                map_apply(&map, data->points, &points) &&
                scoring_create(split, &data->problem, points, &scores);
    for (size_t i = 0; done && i < count; i++) {
        done = scoring_judge(&scores, trials[i].parameters.metric, &outcomes[i]);
    }
    scoring_free(&scores);
    matrix_free(&points);
    map_free(&map);
    return done;
}

/* One fold under one target. */
static bool run_round(void *context, size_t index, size_t worker) {
    contest *all = context;
    const lda_selection *selection = all->selection;
    bool diagonal = index < all->plan.count;
    if (diagonal && !selection->trials[selection->trial_count - 1].diagonal_target) {
        return true;
    }
    fold_outcomes *outcomes = &all->folds[index % all->plan.count];
    fold split;
    stage data = {0};
    bool done = fold_create(all->work->samples, &all->plan, index % all->plan.count, &split) &&
                stage_create(all->work, &split, diagonal, &data) &&
                (diagonal || scoring_baseline(&split, &data, &outcomes->baseline));
    for (size_t first = 0, end = 1; done && first < selection->trial_count; first = end++) {
        const rlda_trial *trial = &selection->trials[first];
        while (end < selection->trial_count && share_map(trial, &selection->trials[end])) {
            end++;
        }
        if (trial->diagonal_target == diagonal) {
            done =
                judge_map(all->work, &split, &data, trial, end - first, &outcomes->trials[first]);
            for (size_t i = first; i < end; i++) {
                done = done && study_step(all->work, worker);
            }
        }
    }
    stage_free(&data);
    fold_free(&split);
    return done;
}

/* What a trial must gain, in probes, to be preferred to the usual choice. */
static double handicap(const rlda_trial *trial) {
    if (trial->parameters.method == RLDA_METHOD_DIRECT) {
        return 1;
    }
    double shrinkage = fmax(trial->parameters.shrinkage, SHRINKAGES[0]);
    return 0.1 * (fabs(log10(shrinkage / USUAL_SHRINKAGE)) + trial->diagonal_target);
}

static void pick_best(const contest *all) {
    lda_selection *selection = all->selection;
    outcome baseline = {0};
    for (size_t i = 0; i < all->plan.count; i++) {
        outcome_add(&baseline, all->folds[i].baseline);
    }
    selection->baseline_error = outcome_error(baseline);
    selection->probes = baseline.probes;
    double best = INFINITY;
    for (size_t i = 0; i < selection->trial_count; i++) {
        outcome total = {0};
        for (size_t j = 0; j < all->plan.count; j++) {
            outcome_add(&total, all->folds[j].trials[i]);
        }
        rlda_trial *trial = &selection->trials[i];
        trial->held_out_error = outcome_error(total);
        double loss = total.loss + handicap(trial);
        if (i == 0 || loss < best) {
            best = loss;
            selection->chosen = *trial;
            selection->loss = total.probes > 0 ? total.loss / (double)total.probes : NAN;
        }
    }
}

/* With nothing to hold out. */
static bool choose_by_rule(const lda_samples *samples, const rlda_parameters *asked,
                           lda_selection *selection) {
    rlda_method method = asked->method != RLDA_METHOD_AUTO ? asked->method : RLDA_METHOD_FULL;
    rlda_metric metric = asked->metric != RLDA_METRIC_AUTO ? asked->metric : RLDA_METRIC_EUCLIDEAN;
    bool done = true;
    if (asked->metric == RLDA_METRIC_AUTO && asked->method != RLDA_METHOD_DIRECT &&
        smaller(samples->subject_count - 1, samples->features) >= COSINE_DIMENSIONS) {
        problem whole;
        double breadth = 0;
        done = problem_create(samples, NULL, &whole) && scatter_breadth(&whole.between, &breadth);
        problem_free(&whole);
        metric = breadth >= COSINE_BREADTH ? RLDA_METRIC_COSINE : metric;
    }
    selection->chosen = selection_trial(samples, asked, method, metric);
    if (method == RLDA_METHOD_FULL && isnan(asked->shrinkage)) {
        selection->chosen.parameters.shrinkage = USUAL_SHRINKAGE;
    }
    selection->trials[selection->trial_count++] = selection->chosen;
    return done;
}

rlda_status selection_make(study *work, const rlda_parameters *parameters, double until,
                           lda_selection *selection, rlda_error *error) {
    const lda_samples *samples = work->samples;
    *selection = (lda_selection){.loss = NAN, .baseline_error = NAN};
    size_t members = fold_possible_members(samples);
    if (members < ENOUGH_PROBES && 4 * members < samples->count) {
        study_begin(work, until, 1);
        return study_status(work, choose_by_rule(samples, parameters, selection), error);
    }
    list_trials(samples, parameters, selection);
    contest all = {work, selection, fold_plan_selection(samples), NULL};
    all.folds = memory_zeroed(all.plan.count, sizeof *all.folds);
    if (all.folds == NULL) {
        return error_no_memory(error);
    }
    study_begin(work, until, all.plan.count * selection->trial_count);
    rlda_status status = study_run(work, 2 * all.plan.count, run_round, &all, error);
    if (status == RLDA_OK) {
        pick_best(&all);
    }
    memory_free(all.folds);
    return status;
}
