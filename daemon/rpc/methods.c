#include "daemon/rpc/methods.h"

#include "daemon/api/service.h"
#include "daemon/methods/handlers.h"

static const Method methods[] = {
#define METHOD(name, kind, guard, handler) {#name, METHOD_##kind, guard, handler},
#include "daemon/methods/table.h"
#undef METHOD
};

const Method *method_find(const char *name, Error *error)
{
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if (strcmp(name, methods[i].name) == 0) {
            return &methods[i];
        }
    }
    if (service_find_method(name, error) != NULL) {
        error_set(error, ERROR_UNIMPLEMENTED, "%s has no row in the table of methods", name);
    }
    return NULL;
}

size_t method_count(void)
{
    return COUNT_OF(methods);
}

const Method *method_at(size_t place)
{
    return &methods[place];
}

size_t method_place(const Method *method)
{
    return method != NULL ? (size_t)(method - methods) : COUNT_OF(methods);
}

const ProtobufCMethodDescriptor *method_descriptor(const Method *method)
{
    return protobuf_c_service_descriptor_get_method_by_name(&fairshare__v1__service__descriptor,
                                                            method->name);
}
