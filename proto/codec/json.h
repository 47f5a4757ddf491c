/* Converts between protobuf messages and JSON, by the standard proto3 mapping.
 *
 * `fsctl --json` and HTTP both use it. It covers the field types that the API has: int32, int64,
 * double, bool, enums, text, bytes and messages. */
#pragma once

#include <jansson.h>

#include "proto/codec/arena.h"
#include "proto/codec/message.h"

/* With the proto's own field names, and with default values. The caller owns the result. */
json_t *message_to_json(const ProtobufCMessage *message);

/* As message_to_json, but without the fields that are not set. */
json_t *message_to_brief_json(const ProtobufCMessage *message);

/* Accepts field names as in the proto or in lowerCamelCase, and refuses unknown ones. The result
 * lives in the arena; it is NULL on failure. */
void *message_from_json(Arena *arena, const ProtobufCMessageDescriptor *descriptor, json_t *json,
                        Error *error);

/* Bytes as text in standard base64. What json_read_bytes gives is followed by a NUL, and is empty
 * after a failure. */
json_t *json_of_bytes(const void *bytes, size_t size);
bool json_read_bytes(Arena *arena, const json_t *json, ProtobufCBinaryData *bytes);
