/* The tree is cJSON's. A stand-in for a lifted value (json_scan.h) is a number node, whose
 * valuestring is made to point to that value. The nodes live in the document's region. */
#include "format/json.h"

#include "base/memory.h"
#include "format/json_scan.h"
#include "format/region.h"

#include <cJSON.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_DEPTH = 64, FEW_MEMBERS = 8 };

struct json_document {
    json_scan scan;
    region nodes;
    bool out_of_memory; /* which cJSON reports as bad syntax */
    cJSON *root;
};

/* cJSON's hooks take no context. */
static _Thread_local json_document *being_built;

static void *allocate_for_cjson(size_t size) {
    void *block = region_allocate(&being_built->nodes, size, 1);
    being_built->out_of_memory |= block == NULL;
    return block;
}

static void leave_to_region(void *block) {
    (void)block;
}

static void install_allocator(void) {
    cJSON_Hooks hooks = {allocate_for_cjson, leave_to_region};
    cJSON_InitHooks(&hooks);
}

static const cJSON *node_of(const json_value *value) {
    return (const cJSON *)value;
}

static const json_lifted *lifted_of(const json_value *value) {
    const cJSON *node = node_of(value);
    return cJSON_IsNumber(node) ? (const json_lifted *)(const void *)node->valuestring : NULL;
}

static int compare_keys(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static rlda_status check_keys(const cJSON *object, size_t count, rlda_error *error) {
    const char *few[FEW_MEMBERS];
    const char **keys = count <= FEW_MEMBERS ? few : memory_allocate(count, sizeof *keys);
    if (keys == NULL) {
        return error_no_memory(error);
    }
    size_t found = 0;
    for (const cJSON *member = object->child; member != NULL; member = member->next) {
        keys[found++] = member->string;
    }
    qsort(keys, found, sizeof *keys, compare_keys);
    rlda_status status = RLDA_OK;
    for (size_t i = 1; i < found && status == RLDA_OK; i++) {
        if (strcmp(keys[i - 1], keys[i]) == 0) {
            status = error_set(error, RLDA_MALFORMED, "repeated_field",
                               ".%s is given twice; keep one", keys[i]);
        }
    }
    if (keys != few) {
        memory_free(keys);
    }
    return status;
}

static rlda_status check_finite(const json_lifted *lifted, rlda_error *error) {
    for (size_t i = 0; i < lifted->count; i++) {
        if (isfinite(lifted->numbers[i])) {
            continue;
        }
        bool spelled = memchr(lifted->text, 'N', lifted->size) != NULL ||
                       memchr(lifted->text, 'I', lifted->size) != NULL;
        rlda_status status = spelled ? RLDA_MALFORMED : RLDA_UNUSABLE;
        error_fill(error, status, "invalid_number", " is %s; numbers must be finite",
                   isnan(lifted->numbers[i]) ? "NaN" : "infinite");
        if (lifted->type == JSON_NUMBERS) {
            error_prefix(error, "[%zu]", i);
        }
        return status;
    }
    return RLDA_OK;
}

/* Joins stand-ins to their values. A message gains its path on the way up. */
static rlda_status finish_node(json_scan *scan, cJSON *node, rlda_error *error) {
    if (cJSON_IsNumber(node)) {
        json_lifted *lifted = &scan->lifted[(size_t)node->valuedouble];
        node->valuestring = (char *)lifted;
        return check_finite(lifted, error);
    }
    size_t count = 0;
    for (cJSON *child = node->child; child != NULL; child = child->next, count++) {
        rlda_status status = finish_node(scan, child, error);
        if (status == RLDA_OK) {
            continue;
        }
        if (status != RLDA_NO_MEMORY && child->string != NULL) {
            error_prefix(error, ".%s", child->string);
        } else if (status != RLDA_NO_MEMORY) {
            error_prefix(error, "[%zu]", count);
        }
        return status;
    }
    return count > 1 && cJSON_IsObject(node) ? check_keys(node, count, error) : RLDA_OK;
}

static rlda_status build_tree(json_document *document, rlda_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_allocator);
    json_scan *scan = &document->scan;
    const char *stop = scan->outline.data;
    being_built = document;
    document->root =
        cJSON_ParseWithLengthOpts(scan->outline.data, scan->outline.size + 1, &stop, true);
    if (document->root == NULL) {
        return document->out_of_memory
                   ? error_no_memory(error)
                   : json_scan_blame(scan, (size_t)(stop - scan->outline.data), error);
    }
    buffer_free(&scan->outline);
    rlda_status status = finish_node(scan, document->root, error);
    if (status != RLDA_OK && status != RLDA_NO_MEMORY && error != NULL) {
        bool in_member = error->message[0] == '.';
        error_fill(error, status, error->code, "%s%s", in_member ? "" : "the document",
                   error->message + in_member);
    }
    return status;
}

rlda_status json_parse(const char *text, size_t size, const json_limits *limits,
                       json_document **document, rlda_error *error) {
    static const json_limits defaults = {DEFAULT_DEPTH, SIZE_MAX};
    json_document *parsed = memory_zeroed(1, sizeof *parsed);
    *document = NULL;
    if (parsed == NULL) {
        return error_no_memory(error);
    }
    parsed->scan.text = size == 0 ? "" : text;
    parsed->scan.size = size;
    rlda_status status = json_scan_run(&parsed->scan, limits == NULL ? &defaults : limits, error);
    if (status == RLDA_OK) {
        status = build_tree(parsed, error);
    }
    if (status != RLDA_OK) {
        json_destroy(parsed);
        return status;
    }
    *document = parsed;
    return RLDA_OK;
}

void json_destroy(json_document *document) {
    if (document != NULL) {
        region_free(&document->nodes);
        json_scan_free(&document->scan);
        memory_free(document);
    }
}

const json_value *json_root(const json_document *document) {
    return document == NULL ? NULL : (const json_value *)document->root;
}

json_type json_type_of(const json_value *value) {
    if (value == NULL) {
        return JSON_ABSENT;
    }
    switch (node_of(value)->type) {
    case cJSON_Number:
        return lifted_of(value)->type;
    case cJSON_String:
        return JSON_STRING;
    case cJSON_Array:
        return JSON_ARRAY;
    case cJSON_Object:
        return JSON_OBJECT;
    case cJSON_NULL:
        return JSON_NULL;
    default:
        return JSON_BOOLEAN;
    }
}

const char *json_describe(const json_value *value) {
    static const char *const names[] = {
        [JSON_ABSENT] = "missing",    [JSON_NULL] = "null",
        [JSON_BOOLEAN] = "a boolean", [JSON_NUMBER] = "a number",
        [JSON_STRING] = "a string",   [JSON_NUMBERS] = "an array of numbers",
        [JSON_ARRAY] = "an array",    [JSON_OBJECT] = "an object",
    };
    return names[json_type_of(value)];
}

const json_value *json_first(const json_value *container) {
    return container == NULL ? NULL : (const json_value *)node_of(container)->child;
}

const json_value *json_next(const json_value *item) {
    return item == NULL ? NULL : (const json_value *)node_of(item)->next;
}

const char *json_key(const json_value *member) {
    return member == NULL ? NULL : node_of(member)->string;
}

size_t json_count(const json_value *container) {
    if (json_type_of(container) == JSON_NUMBERS) {
        return lifted_of(container)->count;
    }
    return (size_t)cJSON_GetArraySize(node_of(container));
}

const json_value *json_member(const json_value *object, const char *key) {
    return (const json_value *)cJSON_GetObjectItemCaseSensitive(node_of(object), key);
}

bool json_is_true(const json_value *value) {
    return cJSON_IsTrue(node_of(value));
}

double json_number(const json_value *value) {
    return json_type_of(value) == JSON_NUMBER ? lifted_of(value)->numbers[0] : NAN;
}

const double *json_numbers(const json_value *value, size_t *count) {
    bool numbers = json_type_of(value) == JSON_NUMBERS;
    *count = numbers ? lifted_of(value)->count : 0;
    return numbers ? lifted_of(value)->numbers : NULL;
}

const char *json_text(const json_value *value) {
    const char *text = cJSON_GetStringValue(node_of(value));
    return text != NULL && strlen(text) <= JSON_LONGEST_TEXT ? text : NULL;
}

const char *json_bytes(const json_value *value, size_t *size) {
    const json_lifted *lifted = lifted_of(value);
    if (lifted != NULL && lifted->type == JSON_STRING) {
        *size = lifted->size - 2;
        return lifted->text + 1;
    }
    const char *text = cJSON_GetStringValue(node_of(value));
    *size = text == NULL ? 0 : strlen(text);
    return text;
}

const char *json_literal(const json_value *value, size_t *size) {
    const json_lifted *lifted = lifted_of(value);
    bool numeric = lifted != NULL && lifted->type != JSON_STRING;
    *size = numeric ? lifted->size : 0;
    return numeric ? lifted->text : NULL;
}

const char *json_label(const json_value *value, size_t *size) {
    if (json_type_of(value) != JSON_NUMBER) {
        return json_bytes(value, size);
    }
    const char *literal = json_literal(value, size);
    for (size_t i = 0; i < *size; i++) {
        if (strchr(".eE", literal[i]) != NULL) {
            return NULL;
        }
    }
    return literal;
}
