/* A response lives in a few blocks of its own, since a page of the queue has 80,000 parts. */
#pragma once

#include <protobuf-c/protobuf-c.h>

/* NULL if the bytes are no such message, or memory is out. */
ProtobufCMessage *unpacked_create(const ProtobufCMessageDescriptor *type,
                                  ProtobufCBinaryData packed);

/* Takes NULL. */
void unpacked_free(ProtobufCMessage *response);
