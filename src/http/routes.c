#include "http/routes.h"

#include "http/handlers.h"

#define COLLECTION "/v1/collections/{collection}"
#define PAGE "limit, cursor"
#define SETTINGS "input, training, false_match_rate, pinned_model, keep_models"
#define PROBES "vector, image, probes, "
#define IDENTIFY "top_k, threshold, tags, min_revision"
#define VERIFY "subject, threshold, tags, min_revision"
#define PROJECT "model, min_revision"

/* The busiest routes come first. */
const route routes[] = {
    {"POST", COLLECTION "/identify", KEY_QUERY, queries_identify, "identify", ROUTE_RAW_INPUT,
     IDENTIFY, PROBES IDENTIFY},
    {"POST", COLLECTION "/verify", KEY_QUERY, queries_verify, "verify", ROUTE_RAW_INPUT, VERIFY,
     PROBES VERIFY},
    {"POST", COLLECTION "/project", KEY_QUERY, queries_project, "project", ROUTE_RAW_INPUT, PROJECT,
     PROBES PROJECT},
    {"GET", COLLECTION "/scatter", KEY_FULL, queries_scatter, "getScatter", 0, "limit", ""},

    {"POST", COLLECTION "/samples", KEY_ENROL, enrolment_post, "enrol",
     ROUTE_AUDITED | ROUTE_RAW_INPUT, "wait, replace, subject, id", "samples, subjects, dimension"},
    {"GET", COLLECTION "/samples", KEY_FULL, samples_list, "listSamples", 0,
     PAGE ", subject, inputs", ""},
    {"GET", COLLECTION "/samples/{id}", KEY_FULL, samples_get, "getSample", 0, "", ""},
    {"DELETE", COLLECTION "/samples/{id}", KEY_FULL, samples_delete, "deleteSample", ROUTE_AUDITED,
     "", ""},
    {"GET", COLLECTION "/samples/{id}/image", KEY_FULL, samples_get_image, "getSampleImage", 0,
     "crop", ""},

    {"GET", "/v1/collections", KEY_FULL, collections_list, "listCollections", 0, PAGE, ""},
    {"GET", COLLECTION, KEY_FULL, collections_get, "getCollection", 0, "", ""},
    {"PUT", COLLECTION, KEY_FULL, collections_put, "putCollection", ROUTE_AUDITED, "", SETTINGS},
    {"PATCH", COLLECTION, KEY_FULL, collections_patch, "patchCollection", ROUTE_AUDITED, "",
     SETTINGS},
    {"DELETE", COLLECTION, KEY_FULL, collections_delete, "deleteCollection", ROUTE_AUDITED, "", ""},

    {"GET", COLLECTION "/subjects", KEY_FULL, subjects_list, "listSubjects", 0, PAGE ", search",
     ""},
    {"GET", COLLECTION "/subjects/{subject}", KEY_FULL, subjects_get, "getSubject", 0, "", ""},
    {"PATCH", COLLECTION "/subjects/{subject}", KEY_FULL, subjects_patch, "patchSubject",
     ROUTE_AUDITED, "", "subject, role, tags, metadata"},
    {"DELETE", COLLECTION "/subjects/{subject}", KEY_FULL, subjects_delete, "deleteSubject",
     ROUTE_AUDITED, "", ""},
    {"POST", COLLECTION "/subjects/{subject}/merge", KEY_FULL, subjects_merge, "mergeSubject",
     ROUTE_AUDITED, "", "into"},

    {"POST", COLLECTION "/train", KEY_FULL, jobs_train, "train", ROUTE_AUDITED, "wait", "activate"},
    {"POST", COLLECTION "/evaluations", KEY_FULL, jobs_evaluate, "evaluate", ROUTE_AUDITED, "wait",
     "splits, enrolled, stranger_fraction, seed, probes, sweep"},
    {"GET", COLLECTION "/jobs", KEY_FULL, jobs_list, "listJobs", 0, PAGE, ""},
    {"GET", COLLECTION "/jobs/{id}", KEY_FULL, jobs_get, "getJob", ROUTE_NUMBERED, "", ""},
    {"DELETE", COLLECTION "/jobs/{id}", KEY_FULL, jobs_cancel, "cancelJob",
     ROUTE_AUDITED | ROUTE_NUMBERED, "", ""},

    {"GET", COLLECTION "/models", KEY_FULL, models_list, "listModels", 0, PAGE, ""},
    {"GET", COLLECTION "/models/{version}", KEY_FULL, models_get, "getModel", ROUTE_NUMBERED, "",
     ""},
    {"PATCH", COLLECTION "/models/{version}", KEY_FULL, models_patch, "patchModel",
     ROUTE_AUDITED | ROUTE_NUMBERED, "", "keep"},
    {"DELETE", COLLECTION "/models/{version}", KEY_FULL, models_delete, "deleteModel",
     ROUTE_AUDITED | ROUTE_NUMBERED, "", ""},
    {"GET", COLLECTION "/models/{version}/projection", KEY_FULL, models_get_projection,
     "getProjection", ROUTE_NUMBERED, "format, part", ""},

    {"GET", "/v1/backup", KEY_FULL, operations_backup, "backup", ROUTE_AUDITED, "", ""},
    {"PUT", "/v1/backup", KEY_FULL, operations_restore, "restore", ROUTE_AUDITED | ROUTE_SPOOLED,
     "", ""},
    {"GET", "/metrics", KEY_FULL, operations_metrics, "getMetrics", 0, "", ""},
    {"GET", "/healthz", KEY_NONE, operations_health, "getHealth", 0, "", ""},
    {"GET", "/readyz", KEY_NONE, operations_readiness, "getReadiness", 0, "", ""},
    {"GET", "/openapi.yaml", KEY_NONE, operations_description, "getDescription", 0, "", ""},
    {"GET", "/", KEY_NONE, operations_console, "getConsole", 0, "", ""},
    {"GET", "/console/{file}", KEY_NONE, operations_console, "getConsoleFile", 0, "", ""},
};

const size_t route_count = COUNT_OF(routes);
