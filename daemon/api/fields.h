/* Fills in the repeated and optional fields of a message that is built in an arena. The macros
 * evaluate `message` more than once. */
#pragma once

#include "lib/common/memory.h"
#include "lib/common/units.h"
#include "proto/codec/arena.h"

/* Appends to a repeated field of messages or strings, which must be empty or in the arena. */
#define MESSAGE_APPEND(arena, message, field, item)                                                \
    ((message)->field = list_grow(arena, (message)->field, (message)->n_##field),                  \
     (message)->field[(message)->n_##field++] = (item))

/* Appends a new message, of a type as ARENA_MESSAGE names it. Evaluates to the new message. */
#define MESSAGE_ADD(arena, message, field, type)                                                   \
    MESSAGE_APPEND(arena, message, field, ARENA_MESSAGE(arena, type))

#define MESSAGE_APPEND_TEXT(arena, message, field, text)                                           \
    MESSAGE_APPEND(arena, message, field, arena_copy_text(arena, text))

#define MESSAGE_SORT(message, field, compare)                                                      \
    do {                                                                                           \
        if ((message)->n_##field > 1) {                                                            \
            qsort((message)->field, (message)->n_##field, sizeof(void *), compare);                \
        }                                                                                          \
    } while (0)

/* Returns the list of `count` pointers, or a longer copy if it has no space for one more. */
static inline void *list_grow(Arena *arena, void *list, size_t count)
{
    if (list != NULL && arena_size_of(list) > count * sizeof(void *)) {
        return list;
    }
    void *longer = arena_new(arena, 2 * count + 4, sizeof(void *));
    return list != NULL ? memcpy(longer, list, count * sizeof(void *)) : longer;
}

/* Sets a one-member oneof from an OptionalAmount. The oneof's case is the number of its field. */
#define SET_OPTIONAL(message, field, amount)                                                       \
    do {                                                                                           \
        if ((amount).given) {                                                                      \
            (message)->field = (__typeof__((message)->field))(amount).value;                       \
            (message)->optional_##field##_case = protobuf_c_message_descriptor_get_field_by_name(  \
                                                     (message)->base.descriptor, #field)           \
                                                     ->id;                                         \
        }                                                                                          \
    } while (0)

/* A message that is packed in parts. Packed messages, put end to end, read as one message that has
 * all their fields. Empty when zeroed. */
typedef ARRAY(uint8_t) PackedMessage;

static inline void packed_message_add(PackedMessage *packed, const ProtobufCMessage *part)
{
    ARRAY_RESERVE(*packed, packed->count + protobuf_c_message_get_packed_size(part) + 1);
    packed->count += protobuf_c_message_pack(part, packed->items + packed->count);
}

/* In most fields of the API, 0 stands for "never". */
static inline int64_t zero_if_never(int64_t time)
{
    return time != TIME_NEVER ? time : 0;
}
