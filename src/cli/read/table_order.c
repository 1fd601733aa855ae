#include "cli/read/table_order.h"

#include "base/memory.h"
#include "format/number.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static size_t stem_length(const char *name) {
    size_t length = strlen(name);
    while (length > 0 && isdigit((unsigned char)name[length - 1])) {
        length--;
    }
    return length;
}

static int compare_numbered(const void *left, const void *right, void *head) {
    unsigned long long numbers[2];
    const size_t columns[2] = {*(const size_t *)left, *(const size_t *)right};
    for (size_t i = 0; i < 2; i++) {
        const char *name = table_head_name(head, columns[i]);
        numbers[i] = strtoull(name + stem_length(name), NULL, 10);
    }
    if (numbers[0] == numbers[1]) {
        return columns[0] < columns[1] ? -1 : 1;
    }
    return numbers[0] < numbers[1] ? -1 : 1;
}

/* Columns f0, f1, f10, f2, as sorting by name leaves them, are put back in the order of their
 * numbers, so that two files of the same features agree. */
static void order_numbered(const reading *file, const table_head *head, table_columns *columns) {
    const char *first = table_head_name(head, columns->features[0]);
    size_t stem = stem_length(first);
    bool in_order = true;
    for (size_t i = 0; i < columns->feature_count; i++) {
        const char *name = table_head_name(head, columns->features[i]);
        if (stem == 0 || stem_length(name) != stem || name[stem] == '\0' ||
            strncasecmp(name, first, stem) != 0) {
            return;
        }
        in_order &= i == 0 || compare_numbered(&columns->features[i - 1], &columns->features[i],
                                               (void *)head) < 0;
    }
    if (!in_order) {
        qsort_r(columns->features, columns->feature_count, sizeof *columns->features,
                compare_numbered, (void *)head);
        reading_note(file, "taking the features in the order of the numbers in their names");
    }
}

static rlda_status remember_names(text_map *places, const table_head *head,
                                  const table_columns *columns, rlda_error *error) {
    for (size_t i = 0; i < columns->feature_count; i++) {
        const char *name = table_head_name(head, columns->features[i]);
        char place[NUMBER_TEXT_SIZE];
        snprintf(place, sizeof place, "%zu", i);
        TRY(text_map_get(places, name) == NULL ? text_map_add(places, name, place, error)
                                               : RLDA_OK);
    }
    return RLDA_OK;
}

/* Fills `ordered` and returns true if the features are those of the first table, in any order. */
static bool match_names(const text_map *places, const table_head *head,
                        const table_columns *columns, size_t *ordered) {
    memset(ordered, 0xff, columns->feature_count * sizeof *ordered);
    for (size_t i = 0; i < columns->feature_count; i++) {
        const char *text = text_map_get(places, table_head_name(head, columns->features[i]));
        size_t place = text != NULL ? strtoull(text, NULL, 10) : NO_COLUMN;
        if (place >= columns->feature_count || ordered[place] != NO_COLUMN) {
            return false;
        }
        ordered[place] = columns->features[i];
    }
    return true;
}

rlda_status table_order_features(const reading *file, const table_head *head,
                                 table_columns *columns, rlda_error *error) {
    if (head->header == NULL) {
        return RLDA_OK;
    }
    order_numbered(file, head, columns);
    if (file->feature_places->entries == NULL) {
        return remember_names(file->feature_places, head, columns, error);
    }
    size_t size = columns->feature_count * sizeof *columns->features;
    size_t *ordered = memory_allocate(size, 1);
    if (ordered == NULL) {
        return error_no_memory(error);
    }
    if (!match_names(file->feature_places, head, columns, ordered)) {
        reading_note(file, "its features are not named as the first table's; taking them in order");
    } else if (memcmp(ordered, columns->features, size) != 0) {
        memcpy(columns->features, ordered, size);
        reading_note(file, "taking the features in the order of the first table");
    }
    memory_free(ordered);
    return RLDA_OK;
}
