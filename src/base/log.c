#include "base/log.h"

#include "base/clock.h"
#include "base/file.h"

#include <math.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int least_level = LOG_LEVEL_INFO;

log_field log_text(const char *name, const char *text) {
    return (log_field){name, text, NAN};
}

log_field log_number(const char *name, double number) {
    return (log_field){name, NULL, number};
}

void log_set_level(log_level level) {
    atomic_store(&least_level, (int)level);
}

bool log_enabled(log_level level) {
    return (int)level >= atomic_load_explicit(&least_level, memory_order_relaxed);
}

void log_write(log_level level, const char *event, const log_field *fields, size_t count) {
    static const char *const level_names[] = {"debug", "info", "warning", "error"};
    if (!log_enabled(level)) {
        return;
    }
    char now[CLOCK_TEXT_SIZE];
    clock_format(clock_now(), now);
    buffer line = {0};
    buffer_printf(&line, "{\"time\":\"%s\",\"level\":\"%s\",\"event\":\"%s\"", now,
                  level_names[level], event);
    for (size_t i = 0; i < count; i++) {
        if (fields[i].text != NULL) {
            buffer_printf(&line, ",\"%s\":", fields[i].name);
            buffer_append_quoted(&line, fields[i].text);
        } else if (isfinite(fields[i].number)) {
            buffer_printf(&line, ",\"%s\":%.15g", fields[i].name, fields[i].number);
        }
    }
    buffer_append_text(&line, "}\n");
    if (!line.failed) {
        /* One write a line keeps threads from interleaving. */
        file_write_all(STDERR_FILENO, line.data, line.size);
    }
    buffer_free(&line);
}
