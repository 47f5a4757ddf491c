#include "daemon/standby/records.h"

#include <inttypes.h>
#include <sqlite3.h>
#include <zlib.h>

#include "lib/common/memory.h"
#include "lib/common/units.h"
#include "proto/codec/message.h"

enum {
    INFLATED_SIZE_MAX = 64 << 20
};

Key key_named(const GroupSettings *settings, const char *name)
{
    Key key;
    snprintf(key.text, sizeof(key.text), "%s%s", settings->prefix, name);
    return key;
}

Key key_of_member(const GroupSettings *settings)
{
    Key key;
    snprintf(key.text, sizeof(key.text), "%s" KEY_MEMBERS "%s", settings->prefix, settings->member);
    return key;
}

Key key_of_journal(const GroupSettings *settings, int64_t position)
{
    return key_named(settings, units_format("journal/%019" PRId64, position).text);
}

void *record_unpack(Arena *arena, const ProtobufCMessageDescriptor *type, KeyValue found)
{
    void *record = found.key != NULL ? arena_unpack(arena, type, found.value) : NULL;
    Error unused;
    return record != NULL && text_check_message(record, true, &unused) ? record : NULL;
}

int64_t record_new_id(void)
{
    uint64_t random = 0;
    sqlite3_randomness(sizeof(random), &random);
    return (int64_t)(random >> 2) + 1;
}

Fairshared__Deflated *record_deflate(Arena *arena, ProtobufCBinaryData bytes)
{
    Fairshared__Deflated *deflated = arena_message(arena, &fairshared__deflated__descriptor);
    uLongf size = compressBound(bytes.len);
    deflated->data.data = arena_new(arena, size, 1);
    if (compress2(deflated->data.data, &size, bytes.data, bytes.len, Z_BEST_SPEED) != Z_OK) {
        memory_exhausted();
    }
    deflated->data.len = size;
    deflated->size = (int64_t)bytes.len;
    return deflated;
}

ProtobufCBinaryData record_inflate(Arena *arena, const Fairshared__Deflated *deflated)
{
    if (deflated == NULL || deflated->size <= 0 || deflated->size > INFLATED_SIZE_MAX) {
        return (ProtobufCBinaryData){0};
    }
    uLongf size = (uLongf)deflated->size;
    uint8_t *bytes = arena_new(arena, size, 1);
    bool is_whole = uncompress(bytes, &size, deflated->data.data, deflated->data.len) == Z_OK;
    return is_whole ? (ProtobufCBinaryData){size, bytes} : (ProtobufCBinaryData){0};
}
