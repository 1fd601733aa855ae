#include "http/handlers.h"
#include "http/parameters.h"
#include "http/replies.h"

static const char *const input_types[] = {NULL, "vector", "image"};

static void put_settings(buffer *out, const collection_settings *settings) {
    json_begin_object(out, "input");
    if (settings->input != INPUT_UNDECIDED) {
        json_put_text(out, "type", input_types[settings->input]);
    }
    if (settings->input == INPUT_IMAGE) {
        parameters_put_image(out, &settings->parameters);
    } else {
        reply_put_serial(out, "dimension", settings->dimension);
    }
    json_end_object(out);
    json_begin_object(out, "training");
    parameters_put_training(out, &settings->parameters);
    json_put_boolean(out, "automatic", settings->automatic);
    json_end_object(out);
    json_put_number(out, "false_match_rate", settings->false_match_rate);
    reply_put_serial(out, "pinned_model", settings->pinned_model);
    json_put_integer(out, "keep_models", settings->keep_models);
}

static rlda_status put_collection(void *context, const collection_status *status,
                                  rlda_error *error) {
    static const char *const states[] = {"idle", "pending", "running", "failed"};
    buffer *out = context;
    const collection_record *record = &status->record;
    json_begin_object(out, NULL);
    json_put_text(out, "name", record->name);
    put_settings(out, &record->settings);
    json_put_integer(out, "subjects", record->subjects);
    json_put_integer(out, "samples", record->samples);
    json_put_integer(out, "revision", record->revision);
    reply_put_serial(out, "model", status->model);
    json_put_text(out, "training_state", states[status->training]);
    reply_put_failure(out, "training_error",
                      status->training == TRAINING_FAILED ? &status->training_error : NULL);
    json_put_integer(out, "open_jobs", record->open_jobs);
    reply_put_time(out, "created", record->created);
    json_end_object(out);
    return reply_check(out, error);
}

rlda_status collections_list(exchange *call, rlda_error *error) {
    page listed;
    TRY(reply_begin_page(call, "collections", &listed, error));
    TRY(service_list_collections(call->api->service, &listed, put_collection, &call->reply.body,
                                 error));
    return reply_end_page(call, &listed);
}

rlda_status collections_get(exchange *call, rlda_error *error) {
    collection_status status;
    TRY(service_get_collection(call->api->service, call->collection, &status, error));
    return put_collection(&call->reply.body, &status, error);
}

static rlda_status read_input(const exchange *call, const json_value *input,
                              collection_settings *settings, rlda_error *error) {
    TRY(field_choice(field_of(input, "type"), input_types, COUNT_OF(input_types), &settings->input,
                     error));
    field dimension = field_of(input, "dimension");
    TRY(field_count(dimension, &settings->dimension, error));
    if (field_given(dimension)) {
        TRY(field_blame(exchange_check_limit(settings->dimension, "numbers",
                                             call->api->limits.max_dimension, "max-dimension",
                                             error),
                        "dimension", error));
    }
    return parameters_read(input, &settings->parameters, error);
}

static rlda_status read_training(const json_value *training, collection_settings *settings,
                                 rlda_error *error) {
    TRY(field_boolean(field_of(training, "automatic"), &settings->automatic, error));
    return parameters_read(training, &settings->parameters, error);
}

static rlda_status read_settings(void *context, collection_settings *settings, rlda_error *error) {
    const exchange *call = context;
    field input = field_of_request(call, "input");
    TRY(field_object(input, "type, dimension, " IMAGE_PARAMETERS, error));
    TRY(field_blame(read_input(call, input.value, settings, error), "input.", error));
    field training = field_of_request(call, "training");
    TRY(field_object(training, TRAINING_PARAMETERS ", automatic", error));
    TRY(field_blame(read_training(training.value, settings, error), "training.", error));
    TRY(field_number(field_of_request(call, "false_match_rate"), &settings->false_match_rate,
                     error));
    TRY(field_count(field_of_request(call, "keep_models"), &settings->keep_models, error));
    field pinned = field_of_request(call, "pinned_model");
    if (pinned.type == JSON_NULL) {
        settings->pinned_model = 0;
        return RLDA_OK;
    }
    return field_integer(pinned, 1, FIELD_MAX_INTEGER, &settings->pinned_model, error);
}

static rlda_status edit(exchange *call, bool may_create, rlda_error *error) {
    collection_status after;
    bool created = false;
    TRY(service_edit_collection(call->api->service, call->collection, may_create, read_settings,
                                call, &after, &created, error));
    call->change = (change_record){.revision = after.record.revision, .model = after.model};
    return put_collection(&call->reply.body, &after, error);
}

rlda_status collections_put(exchange *call, rlda_error *error) {
    return edit(call, true, error);
}

rlda_status collections_patch(exchange *call, rlda_error *error) {
    return edit(call, false, error);
}

rlda_status collections_delete(exchange *call, rlda_error *error) {
    TRY(service_delete_collection(call->api->service, call->collection, error));
    return reply_done(call, "deleted");
}
