/* The UsageFactor of each QOS. The present one comes from the controller, which knows it also while
 * slurmdbd is away. A job's record has none, so earlier ones come from slurmdbd's transactions. */
#pragma once

#include "lib/common/amount.h"
#include "lib/common/error.h"
#include "lib/common/memory.h"
#include "proto/codec/arena.h"

typedef struct {
    const char *name;
    Fraction usage_factor; /* to six decimal places, as accounting stores it */
} Qos;

/* Empty when zeroed. The arena owns the names. */
typedef struct {
    ARRAY(Qos) all;
    Arena arena;
} QosList;

/* A transaction that set the factor of one QOS or more. */
typedef struct {
    uint32_t id; /* a later one has a larger id */
    int64_t time;
    const char *subject; /* a name, or a condition like "(name='low' || name='idle')" */
    Fraction usage_factor;
} FactorChange;

typedef ARRAY(FactorChange) FactorChanges;

/* Slurm's number for a factor, as a fraction. */
Fraction qos_fraction(double factor);

/* Replaces the list. Failure leaves it. */
bool qos_read(QosList *list, Error *error);

/* NULL if there is none, as for a QOS that has been deleted. */
const Qos *qos_find(const QosList *list, const char *name);

/* The factor that the QOS had at that time. Returns false if that is unknown. */
bool qos_factor_at(const QosList *list, const FactorChanges *changes, const char *name,
                   int64_t time, Fraction *factor);

void qos_free(QosList *list);
