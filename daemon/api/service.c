#include "daemon/api/service.h"

#include <stddef.h>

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

CodeForms code_forms(ErrorCode code)
{
    static const CodeForms forms[CODE_COUNT] = {
        [ERROR_NONE] = {"ok", 200},
        [ERROR_INVALID_ARGUMENT] = {"invalid_argument", 400},
        [ERROR_DEADLINE_EXCEEDED] = {"deadline_exceeded", 504},
        [ERROR_NOT_FOUND] = {"not_found", 404},
        [ERROR_ALREADY_EXISTS] = {"already_exists", 409},
        [ERROR_PERMISSION_DENIED] = {"permission_denied", 403},
        [ERROR_RESOURCE_EXHAUSTED] = {"resource_exhausted", 429},
        [ERROR_FAILED_PRECONDITION] = {"failed_precondition", 400},
        [ERROR_UNIMPLEMENTED] = {"unimplemented", 501},
        [ERROR_INTERNAL] = {"internal", 500},
        [ERROR_UNAVAILABLE] = {"unavailable", 503},
        [ERROR_UNAUTHENTICATED] = {"unauthenticated", 401},
    };
    bool is_known = (size_t)code < CODE_COUNT && forms[code].word != NULL;
    return is_known ? forms[code] : (CodeForms){"unknown", 500};
}
