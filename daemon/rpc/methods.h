/* A method, as a row of handlers/table.h gives it. */
#pragma once

#include "daemon/auth/guards.h"

/* A write that is a dry run is taken as a read, under the same guard. */
typedef enum {
    METHOD_READS,
    METHOD_HANDS_OUT,     /* reads, and makes a link or a file, which the status page may not */
    METHOD_SCANS,         /* reads, as rpc/survey.h describes */
    METHOD_ADMINISTERS,   /* writes, and goes in the audit log */
    METHOD_REPORTS,       /* writes what a cluster reports, which has its own history */
    METHOD_REPORTS_ITEMS, /* likewise, and the handler checks the text of each item by itself */
    METHOD_GOVERNS, /* changes who leads, or confirms a member's clock; the handler runs on that
                       member alone, and only the audit is written */
} MethodKind;

typedef struct Method {
    const char *name;
    MethodKind kind;
    Guard *guard;
    Handler *handler;
} Method;

static inline bool method_only_reads(const Method *method)
{
    return method->kind == METHOD_READS || method->kind == METHOD_HANDS_OUT ||
           method->kind == METHOD_SCANS;
}

/* NULL, with an error, for an unknown name. */
const Method *method_find(const char *name, Error *error);

/* Methods have places from 0. That of NULL is the one after the last. */
size_t method_count(void);
const Method *method_at(size_t place);
size_t method_place(const Method *method);

const ProtobufCMethodDescriptor *method_descriptor(const Method *method);
