/* The paths that are neither methods nor files. Each shows the response of a method, and so is
 * under its guard. */
#pragma once

#include "daemon/http/response.h"
#include "daemon/identity/peer.h"

typedef struct {
    const char *path;
    const char *method; /* is called with an empty request */
    bool is_probe;      /* is asked without a name, and must be answered soon */
    void (*show)(const void *message, HttpResponse *response);
    WebRequestKind visit; /* to sign in or out, which takes a POST; the others take a GET */
} Page;

/* NULL if there is none. */
const Page *page_find(const char *path);
