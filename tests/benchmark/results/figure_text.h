/* Figures as people read them, to about three digits. */
#pragma once

#include "lib/common/units.h"
#include "tests/benchmark/results/table.h"

ShortText number_text(double number);
ShortText amount_text(double amount, Unit unit);

/* With its 99th percentile in brackets. */
ShortText figure_text(const Figure *figure, Unit unit);
