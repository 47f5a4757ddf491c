/* The methods that the API defines. */
#pragma once

#include <fairshare/v1/service.pb-c.h>

#include "lib/common/error.h"

/* NULL, with an error that suggests another, for an unknown name. */
const ProtobufCMethodDescriptor *service_find_method(const char *name, Error *error);
