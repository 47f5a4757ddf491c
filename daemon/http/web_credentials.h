/* Reads the credentials of a browser's request: the code of a sign-in link, a session's cookie, or
 * the user that a proxy names. It refuses such a request if another site's page has caused it. The
 * credentials are checked later, on the daemon's loop: see auth/sign_in.h. */
#pragma once

#include "daemon/http/routes.h"

typedef struct {
    char text[160];
} SetCookie;

/* Needs the whole request to sign in, and otherwise only its head. To sign in, it also makes
 * `cookie`, the secret of the new session. */
bool web_credentials_read(const Route *route, const HttpRequest *request,
                          WebCredentials *credentials, Secret *cookie, Error *error);

/* The value of Set-Cookie that makes the browser keep `cookie`, or forget its cookie if NULL. */
SetCookie web_credentials_set_cookie(const HttpRequest *request, const Secret *cookie);
