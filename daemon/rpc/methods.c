#include "daemon/rpc/methods.h"

#include "daemon/api/service.h"

Method *method_find(const MethodTable *table, const char *name)
{
    for (size_t i = 0; i < table->rows.count; i++) {
        if (strcmp(name, table->rows.items[i].name) == 0) {
            return &table->rows.items[i];
        }
    }
    return NULL;
}

Method *method_find_public(const MethodTable *table, const char *name, Error *error)
{
    Method *method = method_find(table, name);
    if (method != NULL && method->response_type != NULL) {
        return method;
    }
    if (service_find_method(name, error) != NULL) {
        error_set(error, ERROR_UNIMPLEMENTED, "%s has no row in the table of methods", name);
    }
    return NULL;
}
