#include "daemon/api/placed_nodes.h"

#include "daemon/api/messages.h"

static Fairshare__V1__Resources *set_to_message(Arena *arena, const ResourceSet *set)
{
    return resource_set_to_message(arena, &set->size, &set->named);
}

void placed_nodes_add(Arena *arena, const Placement *placement, Fairshare__V1__QueuedJob *job)
{
    Fairshare__V1__Resources **sizes = arena_new(arena, placement->sets.count, sizeof(*sizes));
    for (size_t i = 0; i < placement->sets.count; i++) {
        sizes[i] = set_to_message(arena, &placement->sets.items[i]);
    }
    job->n_placement = placement->nodes.count;
    job->placement = arena_new(arena, job->n_placement, sizeof(*job->placement));
    for (size_t i = 0; i < job->n_placement; i++) {
        job->placement[i] = ARENA_MESSAGE(arena, placed_node);
        job->placement[i]->node = placement->nodes.items[i].node->entity.name;
        job->placement[i]->size = sizes[placement->nodes.items[i].set];
    }
}

/* --- The packed form --- */

enum {
    PLACEMENT_FIELD = 25,                                     /* of QueuedJob */
    NODE_TAG = 1 << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED, /* PlacedNode.node is field 1 */
    VARINT_BITS = 7,
    VARINT_MORE = 1 << VARINT_BITS,
};

static size_t varint_size(size_t value)
{
    return value < VARINT_MORE ? 1 : 1 + varint_size(value >> VARINT_BITS);
}

/* Returns the byte after it. */
static uint8_t *varint_write(uint8_t *at, size_t value)
{
    for (; value >= VARINT_MORE; value >>= VARINT_BITS) {
        *at++ = (uint8_t)(value | VARINT_MORE);
    }
    *at = (uint8_t)value;
    return at + 1;
}

/* `rest` is a packed PlacedNode with all but the name. */
static ProtobufCMessageUnknownField pack_node(Arena *arena, const char *name,
                                              ProtobufCBinaryData rest)
{
    size_t name_length = strlen(name);
    size_t length = 1 + varint_size(name_length) + name_length + rest.len;
    ProtobufCMessageUnknownField field = {PLACEMENT_FIELD, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
                                          .len = varint_size(length) + length};
    field.data = arena_new(arena, field.len, 1);
    uint8_t *at = varint_write(field.data, length);
    *at++ = NODE_TAG;
    at = mempcpy(varint_write(at, name_length), name, name_length);
    memcpy(at, rest.data, rest.len);
    return field;
}

void placed_nodes_add_packed(Arena *arena, const Placement *placement,
                             Fairshare__V1__QueuedJob *job)
{
    ProtobufCBinaryData *sets = arena_new(arena, placement->sets.count, sizeof(*sets));
    for (size_t i = 0; i < placement->sets.count; i++) {
        Fairshare__V1__PlacedNode nameless = FAIRSHARE__V1__PLACED_NODE__INIT;
        nameless.size = set_to_message(arena, &placement->sets.items[i]);
        sets[i] = arena_pack(arena, &nameless.base);
    }
    ProtobufCMessageUnknownField *fields =
        arena_new(arena, placement->nodes.count, sizeof(*fields));
    for (size_t i = 0; i < placement->nodes.count; i++) {
        const PlacedNode *placed = &placement->nodes.items[i];
        fields[i] = pack_node(arena, placed->node->entity.name, sets[placed->set]);
    }
    job->base.unknown_fields = fields;
    job->base.n_unknown_fields = (unsigned)placement->nodes.count;
}
