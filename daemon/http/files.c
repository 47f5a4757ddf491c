#include "daemon/http/files.h"

#include "daemon/page/page_files.h"
#include "lib/common/memory.h"
#include "lib/web/charts.h"

static const char restrictions[] =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'\r\n"
    "Cross-Origin-Opener-Policy: same-origin\r\n"
    "Referrer-Policy: no-referrer";

static const EmbeddedFile *find_among(const EmbeddedFile *files, const char *name)
{
    while (files->name != NULL && strcmp(files->name, name) != 0) {
        files++;
    }
    return files->name != NULL ? files : NULL;
}

const EmbeddedFile *file_find(const char *path)
{
    if (path[0] != '/') {
        return NULL;
    }
    const char *name = path[1] != '\0' ? path + 1 : "index.html";
    const EmbeddedFile *file = find_among(page_files, name);
    return file != NULL ? file : find_among(chart_files, name);
}

static const char *content_type_of(const char *name)
{
    static const struct {
        const char *ending;
        const char *type;
    } types[] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(strrchr(name, '.'), types[i].ending) == 0) {
            return types[i].type;
        }
    }
    return "application/octet-stream";
}

/* By reference, so that those who ask and do not read hold no memory. */
void file_show(const EmbeddedFile *file, HttpResponse *response)
{
    response->content_type = content_type_of(file->name);
    response->header = restrictions;
    evbuffer_add_reference(response->body, file->text, strlen(file->text), NULL, NULL);
}
