#include "daemon/api/service.h"

#include "lib/common/name.h"

const ProtobufCMethodDescriptor *service_find_method(const char *name, Error *error)
{
    const ProtobufCServiceDescriptor *service = &fairshare__v1__service__descriptor;
    const ProtobufCMethodDescriptor *method =
        protobuf_c_service_descriptor_get_method_by_name(service, name);
    if (method != NULL) {
        return method;
    }
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < service->n_methods; i++) {
        suggestion_consider(&suggestion, service->methods[i].name);
    }
    error_set(error, ERROR_UNIMPLEMENTED, "fairshared %s has no method '%s'", FAIRSHARED_VERSION,
              name);
    suggestion_explain(&suggestion, "check the name, or upgrade the daemon", error);
    return NULL;
}
