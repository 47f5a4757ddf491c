#include "daemon/metrics/metrics.h"

#include <event2/buffer.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "daemon/os/clock.h"

/* The upper bounds, in microseconds. */
static const int64_t bucket_bounds[BUCKET_COUNT] = {
    250,   500,    1000,   2500,   5000,    10000,   25000,
    50000, 100000, 250000, 500000, 1000000, 2500000, 10000000,
};

void histogram_add_since(Histogram *histogram, int64_t began_us)
{
    int64_t duration_us = clock_monotonic_us() - began_us;
    size_t bucket = 0;
    while (bucket < BUCKET_COUNT && duration_us > bucket_bounds[bucket]) {
        bucket++;
    }
    histogram->counts[bucket]++;
    histogram->total_us += duration_us;
}

enum {
    LINE_SIZE = 1024,
    MICROSECONDS = 1000000,
};

__attribute__((format(printf, 2, 3))) static void add_line(Exposition *exposition,
                                                           const char *format, ...)
{
    char line[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    ARRAY_PUSH(exposition->lines, arena_copy_text(exposition->arena, line));
}

static void begin_family(Exposition *exposition, const char *name, const char *type,
                         const char *help)
{
    exposition->family = name;
    add_line(exposition, "# HELP %s %s", name, help);
    add_line(exposition, "# TYPE %s %s", name, type);
}

void expose_family(Exposition *exposition, const char *name, const char *help)
{
    const char *ending = strrchr(name, '_');
    bool is_counter = ending != NULL && strcmp(ending, "_total") == 0;
    begin_family(exposition, name, is_counter ? "counter" : "gauge", help);
}

static void append_escaped(struct evbuffer *line, const char *text)
{
    for (; *text != '\0'; text++) {
        if (*text == '"' || *text == '\\') {
            evbuffer_add(line, "\\", 1);
        }
        evbuffer_add(line, text, 1);
    }
}

void expose_sample(Exposition *exposition, const char *const *labels, int64_t value)
{
    struct evbuffer *line = evbuffer_new();
    evbuffer_add_printf(line, "%s", exposition->family);
    for (size_t i = 0; labels != NULL && labels[i] != NULL; i += 2) {
        evbuffer_add_printf(line, "%c%s=\"", i == 0 ? '{' : ',', labels[i]);
        append_escaped(line, labels[i + 1]);
        evbuffer_add_printf(line, "\"%s", labels[i + 2] == NULL ? "}" : "");
    }
    evbuffer_add_printf(line, " %" PRId64, value);
    size_t length = evbuffer_get_length(line);
    char *text = arena_new(exposition->arena, length + 1, 1);
    evbuffer_remove(line, text, length);
    evbuffer_free(line);
    ARRAY_PUSH(exposition->lines, text);
}

void expose_value(Exposition *exposition, const char *name, const char *help, int64_t value)
{
    expose_family(exposition, name, help);
    expose_sample(exposition, NULL, value);
}

void expose_histogram(Exposition *exposition, const char *name, const char *help,
                      const Histogram *histogram)
{
    begin_family(exposition, name, "histogram", help);
    int64_t count = 0;
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        count += histogram->counts[i];
        add_line(exposition, "%s_bucket{le=\"%g\"} %" PRId64, name,
                 (double)bucket_bounds[i] / MICROSECONDS, count);
    }
    count += histogram->counts[BUCKET_COUNT];
    add_line(exposition, "%s_bucket{le=\"+Inf\"} %" PRId64, name, count);
    add_line(exposition, "%s_sum %.6f", name, (double)histogram->total_us / MICROSECONDS);
    add_line(exposition, "%s_count %" PRId64, name, count);
}
