#include "format/json_scan.h"

#include "base/memory.h"
#include "format/decimal.h"
#include "format/number.h"

#include <ctype.h>
#include <string.h>
#include <utf8proc.h>

enum { BLOCK = 32 };

typedef struct {
    json_scan *scan;
    const char *next;
    const char *end;
    const char *copied; /* the outline has the text up to here */
    rlda_error *error;
} scanner;

static rlda_status refuse(const json_scan *scan, const char *place, const char *cause,
                          rlda_error *error) {
    size_t line = 1;
    size_t column = 1;
    for (const char *byte = scan->text; byte < place; byte++) {
        line += *byte == '\n';
        column = *byte == '\n' ? 1 : column + ((*byte & 0xc0) != 0x80);
    }
    return error_set(error, RLDA_MALFORMED, "invalid_json",
                     "not valid JSON at line %zu, column %zu: %s", line, column, cause);
}

static bool is_space(char byte) {
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

static const char *skip_spaces(const char *next, const char *end) {
    while (next < end && is_space(*next)) {
        next++;
    }
    return next;
}

static bool digit_at(const char *next, const char *end) {
    return next < end && *next >= '0' && *next <= '9';
}

static bool starts_with(const char *next, const char *end, const char *word) {
    return (size_t)(end - next) >= strlen(word) && memcmp(next, word, strlen(word)) == 0;
}

/* Also takes Python's NaN and Infinity, so that json_parse can refuse them by their path. */
static inline const char *read_number(const char *start, const char *end, double *value) {
    const char *first = start + (start < end && *start == '-');
    const char *next = first;
    while (digit_at(next, end)) {
        next++;
    }
    bool valid = next > first ? (*first != '0' || next == first + 1) &&
                                    (next == end || *next != '.' || digit_at(next + 1, end))
                              : starts_with(first, end, "NaN") || starts_with(first, end, "Inf");
    return valid ? decimal_parse(start, end, value) : NULL;
}

/* Every number but the last is followed by a comma or is the last of its container, which a comma
 * then follows. So one allocation holds them all. Blocks of fixed size are vectorised. */
static rlda_status make_room_for_numbers(scanner *self) {
    if (self->scan->numbers != NULL) {
        return RLDA_OK;
    }
    size_t size = (size_t)(self->end - self->next);
    size_t commas = 0;
    size_t done = 0;
    for (; done + 4 * BLOCK <= size; done += 4 * BLOCK) {
        unsigned char in_block = 0;
        for (size_t i = 0; i < 4 * BLOCK; i++) {
            in_block += self->next[done + i] == ',';
        }
        commas += in_block;
    }
    for (; done < size; done++) {
        commas += self->next[done] == ',';
    }
    self->scan->numbers = memory_allocate((commas < size / 2 ? commas : size / 2) + 2, 8);
    return self->scan->numbers == NULL ? error_no_memory(self->error) : RLDA_OK;
}

/* Replaces the text from `next` to `after` by a stand-in, which spaces keep from its neighbours. */
static rlda_status lift(scanner *self, json_type type, const char *after, size_t count) {
    json_scan *scan = self->scan;
    if (!memory_grow(&scan->lifted, &scan->lifted_capacity, scan->lifted_count + 1,
                     sizeof *scan->lifted)) {
        return error_no_memory(self->error);
    }
    char index[NUMBER_TEXT_SIZE + 2] = " ";
    size_t length = 1 + number_format((double)scan->lifted_count, index + 1);
    index[length++] = ' ';
    buffer_append(&scan->outline, self->copied, (size_t)(self->next - self->copied));
    buffer_append(&scan->outline, index, length);
    scan->lifted[scan->lifted_count++] = (json_lifted){
        .type = type,
        .text = self->next,
        .size = (size_t)(after - self->next),
        .numbers = count == 0 ? NULL : scan->numbers + scan->number_count,
        .count = count,
        .outline_end = scan->outline.size,
    };
    scan->number_count += count;
    self->next = self->copied = after;
    return RLDA_OK;
}

/* Text that is no JSON could hold more numbers than commas, so each is checked for what follows. */
static bool may_follow_value(const char *next, const char *end) {
    while (next < end && (is_space(*next) || *next == ']' || *next == '}')) {
        next++;
    }
    return next == end || *next == ',';
}

static rlda_status lift_numbers(scanner *self, json_type type, const char *after, size_t count) {
    if (!may_follow_value(after, self->end)) {
        return refuse(self->scan, after, "a comma or a closing bracket must follow", self->error);
    }
    return lift(self, type, after, count);
}

static rlda_status scan_number(scanner *self) {
    TRY(make_room_for_numbers(self));
    const char *after =
        read_number(self->next, self->end, self->scan->numbers + self->scan->number_count);
    if (after == NULL) {
        return refuse(self->scan, self->next,
                      "expected a number, a string in double quotes, true, false or null",
                      self->error);
    }
    return lift_numbers(self, JSON_NUMBER, after, 1);
}

/* Lifts the array at `next` if it holds only numbers, and otherwise leaves `next` there. */
static rlda_status try_number_array(scanner *self) {
    const char *end = self->end;
    const char *next = skip_spaces(self->next + 1, end);
    if (next == end || *next == '{' || *next == '"') {
        return RLDA_OK;
    }
    TRY(make_room_for_numbers(self));
    double *numbers = self->scan->numbers + self->scan->number_count;
    for (size_t count = 0; (next = read_number(next, end, numbers + count++)) != NULL;) {
        if (next == end || *next != ',') {
            next = skip_spaces(next, end);
            if (next < end && *next == ']') {
                return lift_numbers(self, JSON_NUMBERS, next + 1, count);
            }
            if (next == end || *next != ',') {
                break;
            }
        }
        next = skip_spaces(next + 1, end);
    }
    return RLDA_OK;
}

static inline bool is_plain(char byte) {
    return ((signed char)byte >= ' ') & (byte != '"') & (byte != '\\');
}

static const char *skip_plain(const char *next, const char *end) {
    for (; end - next >= BLOCK; next += BLOCK) {
        unsigned char plain = 0;
        for (size_t i = 0; i < BLOCK; i++) {
            plain += is_plain(next[i]);
        }
        if (plain != BLOCK) {
            break;
        }
    }
    while (next < end && is_plain(*next)) {
        next++;
    }
    return next;
}

/* cJSON itself refuses unknown escapes and lone surrogates. */
static const char *escape_fault(const char *next, const char *end) {
    if (starts_with(next, end, "\\u0000")) {
        return "a string may not hold \\u0000";
    }
    for (int i = 2; i < 6 && starts_with(next, end, "\\u"); i++) {
        if (end - next <= i || !isxdigit((unsigned char)next[i])) {
            return "four hexadecimal digits must follow \\u";
        }
    }
    return end - next < 2 || next[1] == '\0' ? "the string is not closed" : NULL;
}

static rlda_status scan_string(scanner *self) {
    const char *end = self->end;
    const char *next = self->next + 1;
    bool escaped = false;
    while ((next = skip_plain(next, end)) == end || *next != '"') {
        const char *fault = NULL;
        utf8proc_ssize_t length = 2;
        if (next == end) {
            fault = "the string is not closed";
        } else if (*next == '\\') {
            escaped = true;
            fault = escape_fault(next, end);
        } else if ((unsigned char)*next < ' ') {
            fault = "a control character in a string must be escaped";
        } else {
            utf8proc_int32_t character = 0;
            length = utf8proc_iterate((const utf8proc_uint8_t *)next, end - next, &character);
            fault = length < 0 ? "the text is not UTF-8" : NULL;
        }
        if (fault != NULL) {
            return refuse(self->scan, next, fault, self->error);
        }
        next += length;
    }
    next++;
    if (!escaped && next - self->next > JSON_LONGEST_TEXT + 2 &&
        !starts_with(skip_spaces(next, end), end, ":")) {
        return lift(self, JSON_STRING, next, 0);
    }
    self->next = next;
    return RLDA_OK;
}

static rlda_status scan_word(scanner *self) {
    static const char *const words[] = {"true", "false", "null"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (starts_with(self->next, self->end, words[i])) {
            self->next += strlen(words[i]);
            return RLDA_OK;
        }
    }
    return scan_number(self);
}

static rlda_status scan_opening(scanner *self, size_t *depth, size_t max_depth) {
    if (*depth >= max_depth) {
        return error_set(self->error, RLDA_TOO_LARGE, "too_deep",
                         "the JSON is nested more than %zu deep, the limit max-json-depth",
                         max_depth);
    }
    const char *start = self->next;
    if (*start == '[') {
        TRY(try_number_array(self));
    }
    if (self->next == start) {
        self->next++;
        ++*depth;
    }
    return RLDA_OK;
}

rlda_status json_scan_run(json_scan *scan, const json_limits *limits, rlda_error *error) {
    const char *end = scan->text + scan->size;
    if (starts_with(scan->text, end, "\xff\xfe") || starts_with(scan->text, end, "\xfe\xff")) {
        return refuse(scan, scan->text, "the text is UTF-16; save it as UTF-8", error);
    }
    if (starts_with(scan->text, end, "\xef\xbb\xbf")) {
        scan->text += 3;
        scan->size -= 3;
    }
    scanner self = {scan, scan->text, end, scan->text, error};
    size_t depth = 0;
    size_t values = 1;
    while ((self.next = skip_spaces(self.next, end)) < end) {
        char byte = *self.next;
        values += byte == ',' || byte == '[' || byte == '{';
        if (values > limits->max_values) {
            return error_set(error, RLDA_TOO_LARGE, "too_many_values",
                             "the JSON holds more than %zu values outside its vectors, a limit "
                             "that follows max-samples; send smaller batches",
                             limits->max_values);
        }
        if (byte == '[' || byte == '{') {
            TRY(scan_opening(&self, &depth, limits->max_depth));
        } else if (byte == ']' || byte == '}' || byte == ',' || byte == ':') {
            depth -= depth > 0 && (byte == ']' || byte == '}');
            self.next++;
        } else {
            TRY(byte == '"' ? scan_string(&self) : scan_word(&self));
        }
    }
    buffer_append(&scan->outline, self.copied, (size_t)(end - self.copied));
    return scan->outline.failed ? error_no_memory(error) : RLDA_OK;
}

rlda_status json_scan_blame(const json_scan *scan, size_t outline_offset, rlda_error *error) {
    const char *end = scan->text + scan->size;
    const char *base = scan->text;
    size_t base_offset = 0;
    size_t index = 0;
    for (; index < scan->lifted_count && scan->lifted[index].outline_end <= outline_offset;
         index++) {
        base = scan->lifted[index].text + scan->lifted[index].size;
        base_offset = scan->lifted[index].outline_end;
    }
    const char *last = index < scan->lifted_count ? scan->lifted[index].text : end;
    size_t distance = outline_offset - base_offset;
    const char *place = distance < (size_t)(last - base) ? base + distance : last;
    return refuse(scan, place,
                  place == end ? "the text ends too early"
                               : "look near here for a missing or extra comma, colon, bracket or "
                                 "backslash",
                  error);
}

void json_scan_free(json_scan *scan) {
    buffer_free(&scan->outline);
    memory_free(scan->lifted);
    memory_free(scan->numbers);
}
