/* The metrics: what the loop counts as it works, and how that is written in Prometheus's text
 * format. Only the loop counts, so counting needs no lock. */
#pragma once

#include "daemon/api/service.h"
#include "lib/common/memory.h"
#include "proto/codec/arena.h"

enum {
    BUCKET_COUNT = 14
};

/* A histogram of durations. */
typedef struct {
    int64_t counts[BUCKET_COUNT + 1]; /* not cumulative; the last has no upper bound */
    int64_t total_us;
} Histogram;

/* The replies to one method. */
typedef struct {
    int64_t by_code[CODE_COUNT];
} ReplyCounts;

typedef struct {
    int64_t events_applied;
    int64_t events_unchanged;
    int64_t events_refused;
    int64_t failed_commits;
    Histogram commits;
    Histogram plans;
    int64_t start_time;
} Counters;

/* Adds the time since `began_us`, which is from clock_monotonic_us. */
void histogram_add_since(Histogram *histogram, int64_t began_us);

/* The text, as a list of lines. */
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
