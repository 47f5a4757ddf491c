/* Puts an explanation into words. They rest on the message alone, so they say no more than its
 * caller may see. */
#pragma once

#include <fairshare/v1/explain.pb-c.h>

#include "lib/common/text.h"
#include "lib/common/units.h"
#include "proto/codec/arena.h"

/* For a pending job. One without an id has not been submitted. */
void sentences_write(Arena *arena, Fairshare__V1__Explanation *message);

/* The parts, for sentences.c. Each adds nothing if it has nothing to say. */
void say_action(TextBuffer *text, const Fairshare__V1__Explanation *message);
void say_lead(TextBuffer *text, const Fairshare__V1__Explanation *explanation,
              const Fairshare__V1__Lead *lead);
void say_advice(TextBuffer *text, const Fairshare__V1__Advice *advice);

/* Such as "in 3h20m, at 2026-07-01T12:20:00Z". */
void say_when(TextBuffer *text, int64_t time, int64_t now);
