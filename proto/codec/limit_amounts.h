/* Reads and writes the fields of fairshare.v1.LimitAmounts by position. A field's position is the
 * engine's LimitKind. */
#pragma once

#include <fairshare/v1/limits.pb-c.h>

#include "proto/codec/message.h"

/* Returns whether the field is set. */
static inline bool limit_amounts_get(const Fairshare__V1__LimitAmounts *amounts, size_t position,
                                     int64_t *amount)
{
    const ProtobufCFieldDescriptor *field = &amounts->base.descriptor->fields[position];
    *amount = *(const int64_t *)field_value(&amounts->base, field, 0);
    return field_value_count(&amounts->base, field) > 0;
}

static inline void limit_amounts_set(Fairshare__V1__LimitAmounts *amounts, size_t position,
                                     int64_t amount)
{
    const ProtobufCFieldDescriptor *field = &amounts->base.descriptor->fields[position];
    *(uint32_t *)((char *)amounts + field->quantifier_offset) = field->id;
    *(int64_t *)((char *)amounts + field->offset) = amount;
}
