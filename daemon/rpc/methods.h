/* The one table of methods. */
#pragma once

#include "daemon/rpc/call.h"

typedef enum {
    METHOD_READS,        /* for anybody */
    METHOD_WRITES,       /* for root and the daemon's own user, unless it is a dry run */
    METHOD_WRITES_ITEMS, /* likewise, and the handler checks the text of each item by itself */
} MethodKind;

typedef struct {
    const char *name;
    MethodKind kind;
    Handler *handler;
} Method;

/* NULL, with an error, for an unknown name. */
const Method *method_find(const char *name, Error *error);

const ProtobufCMethodDescriptor *method_descriptor(const Method *method);
