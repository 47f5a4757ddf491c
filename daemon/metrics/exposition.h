/* Writes metrics in Prometheus's text format, as a list of lines. */
#pragma once

#include "daemon/metrics/counters.h"
#include "lib/common/memory.h"
#include "proto/codec/arena.h"

typedef struct {
    Arena *arena;        /* has the lines' text */
    ARRAY(char *) lines; /* the caller frees the array */
    const char *family;
} Exposition;

/* Names and values in turn. Values may be any text without control characters. */
#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Begins a family, to which the next samples belong. One whose name ends in "_total" is a counter,
 * and any other a gauge. */
void expose_family(Exposition *exposition, const char *name, const char *help);

/* `labels` may be NULL. */
void expose_sample(Exposition *exposition, const char *const *labels, int64_t value);

/* A family of one sample. */
void expose_value(Exposition *exposition, const char *name, const char *help, int64_t value);

/* A whole family, in seconds. */
void expose_histogram(Exposition *exposition, const char *name, const char *help,
                      const Histogram *histogram);
