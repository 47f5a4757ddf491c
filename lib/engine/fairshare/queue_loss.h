/* What a whole set of jobs loses if it is delayed, for many delays at once.
 *
 * The sum of the jobs' losses is piecewise linear in the delay. Each piece is noted at the first
 * delay that it reaches, and one pass then adds them up. So the cost is that of sorting the delays,
 * and not jobs times delays.
 *
 * A continuous duration's smooth loss is replaced by chords between the delays, halved until a
 * bound on their error is within the tolerance. */
#pragma once

#include "lib/engine/fairshare/job_loss.h"

/* For all delays from one on, the loss grows by `offset` + `slope` x delay. */
typedef struct {
    long double offset;
    long double slope;
} LossLine;

/* The error allowed for one fall of one job: `part` of what it loses at the longest delay, plus
 * `amount`. */
typedef struct {
    double part;
    double amount;
} Tolerance;

typedef struct {
    double *delays; /* rising from 0, each once */
    size_t count;
    LossLine *lines;
    size_t *cells; /* the first delay in each of `count` equal stretches, for quick searches */
    double cells_per_second;
} QueueLoss;

/* The delays are 0 or more, in any order. */
QueueLoss queue_loss_create(const double *delays, size_t count);

void queue_loss_add(QueueLoss *loss, const JobLoss *job_loss, Tolerance tolerance);

/* Call once, between the last addition and the first reading. */
void queue_loss_finish(QueueLoss *loss);

/* For one of the delays that it was created with. */
long double queue_loss_at(const QueueLoss *loss, double delay);

void queue_loss_free(QueueLoss *loss);
