/* The table of methods that serves every transport. daemon/methods/table.h has its rows, and
 * methods_register fills it from them when the daemon starts. */
#pragma once

#include "daemon/rpc/call.h"

/* Decides who may make a call. It returns false, with call->error set, to refuse. */
typedef bool Guard(const Call *call);

/* A write whose request sets dry_run is run as a read, under the same guard. */
typedef enum {
    METHOD_READS,
    METHOD_EXPORTS,       /* reads, and makes a link or a file; closed to the status page */
    METHOD_SCANS,         /* reads much of the engine, so on a large site it runs in a child */
    METHOD_ADMINISTERS,   /* writes, and goes in the audit log */
    METHOD_REPORTS,       /* writes what a cluster reports, which has its own history */
    METHOD_REPORTS_ITEMS, /* the same, but the handler checks the text of each item by itself */
    METHOD_GOVERNS,       /* changes who leads, or confirms a member's clock. The handler runs on
                             that member only, and the command is just the audit record. */
} MethodKind;

typedef struct {
    const char *name;
    MethodKind kind;
    Guard *guard;
    Handler *handler;
    void *part;
    const ProtobufCMessageDescriptor *request_type;
    const ProtobufCMessageDescriptor *response_type; /* NULL if only the daemon may issue it */
    ReplyCounts replies;
} Method;

/* Empty when zeroed. It does not change once it has been filled. */
typedef struct {
    ARRAY(Method) rows;
    ReplyCounts unknown_replies; /* to requests that name no method */
} MethodTable;

static inline bool method_only_reads(const Method *method)
{
    return method->kind == METHOD_READS || method->kind == METHOD_EXPORTS ||
           method->kind == METHOD_SCANS;
}

/* Finds any row, even one that only the daemon may issue. Returns NULL for an unknown name. */
Method *method_find(const MethodTable *table, const char *name);

/* Finds a method that a client may call. Returns NULL, with an error, for any other name. */
Method *method_find_public(const MethodTable *table, const char *name, Error *error);
