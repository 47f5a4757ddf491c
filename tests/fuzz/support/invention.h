/* Makes up messages of any type from their descriptors, so that a new method or field is fuzzed
 * without a change here. The values are mostly such as the field's name suggests, with names from
 * site.json, and now and then extreme. */
#pragma once

#include "proto/codec/arena.h"
#include "tests/unit/support/random.h"

/* 2026-09-15, when that site's clock starts. */
#define INVENTION_TIME INT64_C(1789430400)

void *invent_message(Arena *arena, const ProtobufCMessageDescriptor *descriptor, Random *random);

/* Changes, adds or clears one value, at any depth. */
void invent_change(Arena *arena, ProtobufCMessage *message, Random *random);
