#include "lib/engine/fairshare/queue_loss.h"

#include <math.h>

/* Below this part of a drop, differences are the rounding of the distributions' formulas. */
#define PROGRESS_NOISE 1e-13

static int compare_delays(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static size_t cell_of(const QueueLoss *loss, double delay)
{
    return (size_t)(delay * loss->cells_per_second);
}

static double longest_delay(const QueueLoss *loss)
{
    return loss->delays[loss->count - 1];
}

QueueLoss queue_loss_create(const double *delays, size_t count)
{
    QueueLoss loss = {.delays = memory_new(count + 1, sizeof(double)), .count = 1};
    memcpy(loss.delays + 1, delays, count * sizeof(double));
    qsort(loss.delays + 1, count, sizeof(double), compare_delays);
    for (size_t i = 1; i <= count; i++) {
        if (loss.delays[i] > longest_delay(&loss)) {
            loss.delays[loss.count++] = loss.delays[i];
        }
    }
    loss.lines = memory_new(loss.count + 1, sizeof(LossLine));
    loss.cells = memory_new(loss.count + 1, sizeof(size_t));
    loss.cells_per_second = (double)(loss.count - 1) / (longest_delay(&loss) + 1);
    for (size_t cell = 0, first = 0; cell <= loss.count; cell++) {
        while (first < loss.count && cell_of(&loss, loss.delays[first]) < cell) {
            first++;
        }
        loss.cells[cell] = first;
    }
    return loss;
}

/* The position of the first delay above `time`, which is 0 or more. */
static size_t first_above(const QueueLoss *loss, double time)
{
    if (time >= longest_delay(loss)) {
        return loss->count;
    }
    size_t low = loss->cells[cell_of(loss, time)];
    size_t high = loss->cells[cell_of(loss, time) + 1];
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (loss->delays[middle] <= time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* From `time` on the loss grows by `slope` more each second. */
static void bend(LossLine *line, double time, long double slope)
{
    line->slope += slope;
    line->offset -= slope * time;
}

/* `age` is the job's at its end, were it to start now. */
static void add_fall(QueueLoss *loss, const Fall *fall, int64_t age, long double drop)
{
    double from = (double)(fall->from - age);
    double until = (double)(fall->until - age);
    if (until < 0 || from >= longest_delay(loss)) {
        return;
    }
    if (from == until) {
        loss->lines[first_above(loss, from)].offset += drop;
    } else if (until > 0) {
        long double slope = drop / (until - from);
        from = from > 0 ? from : 0;
        bend(&loss->lines[first_above(loss, from)], from, slope);
        bend(&loss->lines[first_above(loss, until)], until, -slope);
    }
}

/* One fall of one job, against the spread of its remaining time. */
typedef struct {
    QueueLoss *loss;
    const JobLoss *job_loss;
    const Fall *fall;
    double allowed_error; /* as a part of the drop */
} Smooth;

typedef struct {
    size_t position;
    double progress;
    double pace;
} Knot;

static Knot knot_at(const Smooth *smooth, size_t position)
{
    double delay = smooth->loss->delays[position];
    return (Knot){position, job_loss_spread_progress(smooth->job_loss, smooth->fall, delay),
                  job_loss_spread_pace(smooth->job_loss, smooth->fall, delay)};
}

static void add_chords(const Smooth *smooth, Knot low, Knot high)
{
    QueueLoss *loss = smooth->loss;
    double from = loss->delays[low.position];
    double until = loss->delays[high.position];
    double rise = high.progress - low.progress;
    /* The pace has one peak, so between the knots it is at least the lower of theirs. Only the rest
     * of the rise can lie off the chord. */
    double error_bound = rise - fmin(low.pace, high.pace) * (until - from);
    if (high.position - low.position > 1 && error_bound > smooth->allowed_error) {
        Knot middle = knot_at(smooth, (low.position + high.position) / 2);
        add_chords(smooth, low, middle);
        add_chords(smooth, middle, high);
        return;
    }
    long double gain = (long double)rise * smooth->fall->drop * smooth->job_loss->scale;
    if (high.position - low.position == 1) {
        loss->lines[high.position].offset += gain;
    } else {
        bend(&loss->lines[low.position + 1], from, gain / (until - from));
        bend(&loss->lines[high.position + 1], until, -gain / (until - from));
    }
}

static void add_smooth_fall(QueueLoss *loss, const JobLoss *job_loss, const Fall *fall,
                            Tolerance tolerance)
{
    Smooth smooth = {loss, job_loss, fall, PROGRESS_NOISE};
    Knot first = knot_at(&smooth, 0);
    Knot last = knot_at(&smooth, loss->count - 1);
    if (last.progress > first.progress) {
        smooth.allowed_error += tolerance.part * (last.progress - first.progress) +
                                tolerance.amount / (fall->drop * job_loss->scale);
        add_chords(&smooth, first, last);
    }
}

void queue_loss_add(QueueLoss *loss, const JobLoss *job_loss, Tolerance tolerance)
{
    const Remaining *remaining = &job_loss->remaining;
    long double scale = job_loss->scale / remaining->total_weight;
    for (size_t i = 0; i < job_loss->curve->fall_count; i++) {
        const Fall *fall = &job_loss->curve->falls[i];
        for (size_t j = 0; j < remaining->bin_count; j++) {
            const Bin *bin = &remaining->bins[j];
            add_fall(loss, fall, job_loss->age + bin->seconds, scale * fall->drop * bin->weight);
        }
        if (remaining->spread.distribution != NULL) {
            add_smooth_fall(loss, job_loss, fall, tolerance);
        }
    }
}

void queue_loss_finish(QueueLoss *loss)
{
    for (size_t i = 1; i < loss->count; i++) {
        loss->lines[i].offset += loss->lines[i - 1].offset;
        loss->lines[i].slope += loss->lines[i - 1].slope;
    }
}

long double queue_loss_at(const QueueLoss *loss, double delay)
{
    const LossLine *line = &loss->lines[first_above(loss, delay) - 1];
    return line->offset + line->slope * delay;
}

void queue_loss_free(QueueLoss *loss)
{
    free(loss->delays);
    free(loss->lines);
    free(loss->cells);
}
