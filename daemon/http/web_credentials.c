#include "daemon/http/web_credentials.h"

#include <strings.h>

#include "lib/common/units.h"
#include "proto/codec/digest.h"
#include "proto/codec/message.h"

static const char *header_or_empty(const HttpRequest *request, Header header)
{
    return request->headers[header] != NULL ? request->headers[header] : "";
}

/* A browser sends a host's cookies to all of its ports. So the cookie's name has the port in it.
 * Otherwise two daemons that are reached by tunnels to one host would sign each other's users out.
 */
static ShortText cookie_name(const HttpRequest *request)
{
    const char *colon = strrchr(header_or_empty(request, HEADER_HOST), ':');
    const char *port = colon != NULL ? colon + 1 : "";
    bool has_port = port[0] != '\0' && text_has_only(port, DIGITS);
    return has_port ? units_format("fairshared-%.5s", port) : units_format("fairshared");
}

/* Takes the first cookie of that name. A browser puts the one with the longest path first. */
static bool find_cookie(const HttpRequest *request, Secret *cookie)
{
    ShortText start = units_format("%s=", cookie_name(request).text);
    const char *at = header_or_empty(request, HEADER_COOKIE);
    while (*at != '\0' && !text_starts_with(at, start.text)) {
        at += strcspn(at, ";");
        at += strspn(at, "; ");
    }
    if (*at == '\0') {
        return false;
    }
    at += strlen(start.text);
    size_t length = strcspn(at, "; ");
    *cookie = (Secret){""};
    memcpy(cookie->text, at, length == SECRET_LENGTH ? length : 0);
    return true;
}

/* The digest covers the Host and the session key, so a session works only with the values it began
 * with. A server on another port of the host gets the cookie too, but not the key. */
static Digest session_digest(const HttpRequest *request, const Secret *cookie)
{
    const char *parts[] = {cookie->text, header_or_empty(request, HEADER_HOST),
                           header_or_empty(request, HEADER_SESSION_KEY)};
    EVP_MD_CTX *context = digest_begin();
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        EVP_DigestUpdate(context, parts[i], strlen(parts[i]) + 1);
    }
    Digest digest = digest_finish(context);
    EVP_MD_CTX_free(context);
    return digest;
}

/* The cookie's SameSite is not enough: it does not tell ports or sibling hosts apart, and does not
 * cover a proxy's sign-in. Older browsers send only Origin. A request with neither header does not
 * come from a browser. */
static bool is_from_own_page(const HttpRequest *request)
{
    const char *site = request->headers[HEADER_FETCH_SITE];
    if (site != NULL) {
        return strcmp(site, "same-origin") == 0 || strcmp(site, "none") == 0;
    }
    const char *origin = request->headers[HEADER_ORIGIN];
    if (origin == NULL) {
        return true;
    }
    const char *host = strstr(origin, "://");
    return host != NULL &&
           strcasecmp(host + strlen("://"), header_or_empty(request, HEADER_HOST)) == 0;
}

/* The parser's own message is not passed on, since it would quote the secret sign-in code. */
static bool read_sign_in_code(const HttpRequest *request, Digest *digest, Error *error)
{
    size_t size = evbuffer_get_length(request->body);
    const char *body = (const char *)evbuffer_pullup(request->body, -1);
    json_t *json = json_loadb(body, size, JSON_REJECT_DUPLICATES, NULL);
    const char *code = NULL;
    bool is_read = json_unpack(json, "{ss!}", "code", &code) == 0;
    if (is_read) {
        *digest = token_hash(code);
    }
    json_decref(json);
    return is_read || FAIL(error, ERROR_INVALID_ARGUMENT,
                           "send {\"code\": \"CODE\"}, with the code of a link from fsctl page");
}

static bool read_proxy_user(const char *user, WebCredentials *credentials, Error *error)
{
    const char *fault = text_fault(user, strlen(user));
    if (fault != NULL) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "the header " USER_HEADER " %s", fault);
    }
    snprintf(credentials->user, sizeof(credentials->user), "%s", user);
    return name_check("user", user, error) || FAIL_IN(error, "the header " USER_HEADER);
}

static WebRequestKind credential_kind_of(const Route *route, const HttpRequest *request,
                                         bool has_cookie)
{
    if (route->session_change != WEB_NONE || route->is_probe) {
        return route->session_change;
    }
    if (request->headers[HEADER_USER] != NULL) {
        return WEB_PROXY;
    }
    return has_cookie && request->headers[HEADER_AUTHORIZATION] == NULL ? WEB_SESSION : WEB_NONE;
}

bool web_credentials_read(const Route *route, const HttpRequest *request,
                          WebCredentials *credentials, Secret *cookie, Error *error)
{
    *cookie = (Secret){""};
    *credentials =
        (WebCredentials){.kind = credential_kind_of(route, request, find_cookie(request, cookie))};
    if (credentials->kind == WEB_NONE) {
        return true;
    }
    if (!is_from_own_page(request)) {
        return FAIL(error, ERROR_PERMISSION_DENIED,
                    "the request comes from another site's page; open the status page itself");
    }
    if (credentials->kind == WEB_PROXY) {
        return read_proxy_user(request->headers[HEADER_USER], credentials, error);
    }
    if (credentials->kind == WEB_SIGN_IN &&
        !(read_sign_in_code(request, &credentials->code, error) && secret_make(cookie, error))) {
        return false;
    }
    credentials->session = session_digest(request, cookie);
    return true;
}

/* The cookie has no Path, so it is for the page's own folder, even under a proxy's prefix. An
 * Origin with https: shows that a proxy speaks HTTPS to the browser. */
SetCookie web_credentials_set_cookie(const HttpRequest *request, const Secret *cookie)
{
    const char *origin = header_or_empty(request, HEADER_ORIGIN);
    bool is_secure = request->client->is_over_tls || text_starts_with(origin, "https:");
    SetCookie header;
    snprintf(header.text, sizeof(header.text), "%s=%s; Max-Age=%d; HttpOnly; SameSite=Strict%s",
             cookie_name(request).text, cookie != NULL ? cookie->text : "",
             cookie != NULL ? SESSION_SECONDS : 0, is_secure ? "; Secure" : "");
    return header;
}
