#include "tests/benchmark/results/table.h"

#include <stdio.h>

#include "tests/benchmark/results/figure_text.h"

enum {
    TAIL_SAMPLES_MIN = 100
};

static Row *ensure_row(Table *table, const Measure *measure)
{
    for (size_t i = 0; i < table->rows.count; i++) {
        Row *row = &table->rows.items[i];
        if (row->section == table->section && strcmp(row->name, measure->name) == 0) {
            return row;
        }
    }
    Row row = {.section = table->section, .measure = *measure};
    row.measure.name = NULL;
    snprintf(row.name, sizeof(row.name), "%s", measure->name);
    ARRAY_PUSH(table->rows, row);
    return &table->rows.items[table->rows.count - 1];
}

void table_add(Table *table, const Measure *measure, Figure figure)
{
    figure.is_set = true;
    ensure_row(table, measure)->figures[table->column] = figure;
    fprintf(stderr, "%s: %s: %s\n", units_format_count(table->sizes[table->column]).text,
            measure->name, figure_text(&figure, measure->unit).text);
}

void table_skip(Table *table, const char *name, const char *why)
{
    ensure_row(table, &(Measure){.name = name})->why_skipped = why;
    fprintf(stderr, "%s: skipped: %s\n", name, why);
}

void table_add_times(Table *table, const Measure *measure, Samples *samples)
{
    Figure figure = {
        .value = samples_percentile(samples, 50),
        .tail = samples->seconds.count >= TAIL_SAMPLES_MIN ? samples_percentile(samples, 99) : 0,
        .cpu_seconds = samples_mean_cpu(samples),
    };
    table_add(table, measure, figure);
}

void table_add_rate(Table *table, const Measure *measure, const Samples *samples, size_t count)
{
    Figure figure = {
        .value = (double)count / samples->seconds.items[0],
        .cpu_seconds = samples->cpu_seconds / (double)count,
    };
    table_add(table, measure, figure);
}

void table_add_count(Table *table, const char *name, int64_t count)
{
    table_add(table, &(Measure){.name = name, .unit = UNIT_COUNT},
              (Figure){.value = (double)count});
}
