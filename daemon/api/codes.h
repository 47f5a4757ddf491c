/* The words for error codes, as the Connect protocol and the labels of metrics spell them. */
#pragma once

#include "lib/common/error.h"

/* Only the HTTP gateway gives this one. */
#define ERROR_DEADLINE_EXCEEDED ((ErrorCode)4)

enum {
    CODE_COUNT = ERROR_UNAUTHENTICATED + 1
};

typedef struct {
    const char *word;
    int http_status;
} CodeForms;

CodeForms code_forms(ErrorCode code);
