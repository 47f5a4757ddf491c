/* What the API defines besides its messages: its methods and its error codes. */
#pragma once

#include <fairshare/v1/service.pb-c.h>

#include "lib/common/error.h"

/* For an unknown name it returns NULL, with an error that suggests a close name. */
const ProtobufCMethodDescriptor *service_find_method(const char *name, Error *error);

/* Only the HTTP gateway gives this code. */
#define ERROR_DEADLINE_EXCEEDED ((ErrorCode)4)

enum {
    CODE_COUNT = ERROR_UNAUTHENTICATED + 1
};

/* How the Connect protocol spells a code. The labels of metrics use the same word. */
typedef struct {
    const char *word;
    int http_status;
} CodeForms;

CodeForms code_forms(ErrorCode code);
