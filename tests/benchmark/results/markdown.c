/* Prints the table, a section at a time, each with only the columns that it has a use for. */
#include <stdio.h>

#include "tests/benchmark/results/figure_text.h"

static const char *const baseline_names[] = {
    [BASELINE_ROUND_TRIP] = "round trip",   [BASELINE_FDATASYNC] = "fdatasync",
    [BASELINE_COMMIT] = "bare commit",      [BASELINE_INSERTS] = "bare inserts",
    [BASELINE_SCAN] = "bare scan",          [BASELINE_PLAIN_PLAN] = "plain scan",
    [BASELINE_PLAIN_REPLAY] = "plain scan", [BASELINE_PAIRS] = "pair by pair",
    [BASELINE_SUM_OF_RUNS] = "plain SQL",   [BASELINE_SLURM_SUBMITS] = "Slurm",
    [BASELINE_SLURM_BACKFILL] = "Slurm",    [BASELINE_SLURM_QUEUE] = "Slurm",
    [BASELINE_SLURM_MEMORY] = "Slurm",      [BASELINE_SLURM_RESTART] = "Slurm",
    [BASELINE_NODE_SCAN] = "plain scan",    [BASELINE_SLURM_ON_NODES] = "Slurm",
};

typedef struct {
    const Table *table;
    const char *name;
    bool has_cpu;
    bool has_targets;
    bool has_baselines;
} Section;

static bool is_exact(const Figure *figure)
{
    return figure->is_set && !figure->is_over && figure->value > 0;
}

/* Takes the first that follows the row, or else the first of all. NULL if it was not measured at
 * that size. */
static const Figure *find_baseline(const Table *table, const Row *row, Baseline baseline,
                                   size_t column)
{
    size_t position = (size_t)(row - table->rows.items);
    for (size_t i = 0; baseline != BASELINE_NONE && i < table->rows.count; i++) {
        const Row *other = &table->rows.items[(position + i) % table->rows.count];
        if (other->measure.serves_as == baseline) {
            return is_exact(&other->figures[column]) ? &other->figures[column] : NULL;
        }
    }
    return NULL;
}

static void print_growth(const Table *table, const Row *row)
{
    const char *separator = " ";
    for (size_t i = 1; row->measure.unit != UNIT_COUNT && i < table->size_count; i++) {
        const Figure *before = &row->figures[i - 1];
        const Figure *after = &row->figures[i];
        if (is_exact(before) && is_exact(after)) {
            printf("%s×%s", separator, number_text(after->value / before->value).text);
            separator = ", ";
        }
    }
    printf(" |");
}

static void print_target(const Measure *measure)
{
    if (measure->target_is_multiple) {
        printf(" %s × %s", number_text(measure->target).text,
               baseline_names[measure->baselines[0]]);
    } else if (measure->target > 0) {
        printf(" %s", amount_text(measure->target, measure->unit).text);
    }
    if (measure->tail_target > 0) {
        printf(" (%s)", amount_text(measure->tail_target, measure->unit).text);
    }
    printf(" |");
}

/* At the largest size. */
static const char *verdict(const Table *table, const Row *row)
{
    size_t column = table->size_count - 1;
    const Measure *measure = &row->measure;
    const Figure *figure = &row->figures[column];
    if (!figure->is_set || (measure->target == 0 && measure->tail_target == 0)) {
        return "";
    }
    double target = measure->target;
    if (measure->target_is_multiple) {
        const Figure *baseline = find_baseline(table, row, measure->baselines[0], column);
        if (baseline == NULL) {
            return "no baseline";
        }
        target *= baseline->value;
    }
    bool misses = measure->unit == UNIT_PER_SECOND ? figure->value < target
                                                   : target > 0 && figure->value > target;
    bool tail_misses = measure->tail_target > 0 && figure->tail > measure->tail_target;
    if (figure->is_over || misses || tail_misses) {
        return "**no**";
    }
    return measure->tail_target > 0 && figure->tail == 0 ? "too few samples" : "yes";
}

/* At the largest size that has both. Returns whether there is one. */
static bool print_ratio(const Table *table, const Row *row, Baseline kind, const char *separator)
{
    for (size_t column = table->size_count; column-- > 0;) {
        const Figure *baseline = find_baseline(table, row, kind, column);
        if (baseline == NULL || !is_exact(&row->figures[column])) {
            continue;
        }
        double ratio = row->figures[column].value / baseline->value;
        if (ratio < 0.1) {
            printf("%s1/%s of %s", separator, number_text(1 / ratio).text, baseline_names[kind]);
        } else {
            printf("%s%s × %s", separator, number_text(ratio).text, baseline_names[kind]);
        }
        if (column + 1 < table->size_count) {
            printf(" at %s", units_format_count(table->sizes[column]).text);
        }
        return true;
    }
    return false;
}

static void print_row(const Section *section, const Row *row)
{
    const Table *table = section->table;
    printf("| %s", row->name);
    if (row->why_skipped != NULL) {
        printf(": skipped, %s", row->why_skipped);
    }
    printf(" |");
    for (size_t i = 0; i < table->size_count; i++) {
        const Figure *figure = &row->figures[i];
        printf(" %s |", figure->is_set ? figure_text(figure, row->measure.unit).text : "");
    }
    if (table->size_count > 1) {
        print_growth(table, row);
    }
    if (section->has_cpu) {
        double cpu_seconds = row->figures[table->size_count - 1].cpu_seconds;
        printf(" %s |", cpu_seconds > 0 ? amount_text(cpu_seconds, UNIT_SECONDS).text : "");
    }
    if (section->has_targets) {
        print_target(&row->measure);
        printf(" %s |", verdict(table, row));
    }
    if (section->has_baselines) {
        const char *separator = " ";
        for (size_t i = 0; i < ROW_BASELINES_MAX; i++) {
            separator =
                print_ratio(table, row, row->measure.baselines[i], separator) ? "; " : separator;
        }
        printf(" |");
    }
    printf("\n");
}

static void print_head(const Section *section)
{
    const Table *table = section->table;
    printf("| %s |", section->name);
    for (size_t i = 0; i < table->size_count; i++) {
        printf(" %s |", units_format_count(table->sizes[i]).text);
    }
    printf("%s%s%s%s\n|---|", table->size_count > 1 ? " growth |" : "",
           section->has_cpu ? " CPU |" : "", section->has_targets ? " target | met |" : "",
           section->has_baselines ? " ratio |" : "");
    for (size_t i = 0; i < table->size_count; i++) {
        printf("---:|");
    }
    printf("%s%s%s%s\n", table->size_count > 1 ? "---|" : "", section->has_cpu ? "---:|" : "",
           section->has_targets ? "---:|---|" : "", section->has_baselines ? "---|" : "");
}

static void print_section(const Table *table, const char *name)
{
    Section section = {.table = table, .name = name};
    for (size_t i = 0; i < table->rows.count; i++) {
        const Row *row = &table->rows.items[i];
        if (row->section == name) {
            section.has_cpu |= row->figures[table->size_count - 1].cpu_seconds > 0;
            section.has_targets |= row->measure.target > 0 || row->measure.tail_target > 0;
            section.has_baselines |= row->measure.baselines[0] != BASELINE_NONE;
        }
    }
    print_head(&section);
    for (size_t i = 0; i < table->rows.count; i++) {
        if (table->rows.items[i].section == name) {
            print_row(&section, &table->rows.items[i]);
        }
    }
    printf("\n");
}

void table_print(const Table *table)
{
    const Row *rows = table->rows.items;
    for (size_t i = 0; i < table->rows.count; i++) {
        size_t first = 0;
        while (rows[first].section != rows[i].section) {
            first++;
        }
        if (first == i) {
            print_section(table, rows[i].section);
        }
    }
    printf("Columns are pending jobs. Times are medians, with the 99th percentile in brackets.\n"
           "CPU is the server's mean for one operation. CPU, met and ratio are at %s jobs.\n",
           units_format_count(table->sizes[table->size_count - 1]).text);
}
