/* What a browser's request says of who is calling: a link's code, a session's cookie, or the word
 * of a proxy. The daemon's loop judges it: see access/visitors.h. */
#pragma once

#include "daemon/http/route.h"
#include "daemon/os/secret.h"

/* By the head, and for signing in by the whole request. Then it also makes `cookie`, the secret of
 * the session that is to begin. Refuses a visit that another site has caused. */
bool visit_read(const Route *route, const HttpRequest *request, WebCredentials *visit,
                Secret *cookie, HttpResponse *refusal);

/* Has the browser keep the cookie, or forget it if it is NULL. */
void visit_set_cookie(const HttpRequest *request, bool is_over_tls, const Secret *cookie,
                      HttpResponse *response);
