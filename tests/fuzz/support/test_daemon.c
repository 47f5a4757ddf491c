#include "tests/fuzz/support/test_daemon.h"

#include <errno.h>
#include <fairshare/v1/service.pb-c.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/wiring.h"
#include "proto/codec/frame.h"
#include "proto/codec/json.h"
#include "tests/fuzz/support/invention.h"
#include "tests/fuzz/support/require.h"
#include "tests/unit/support/snapshot.h"

enum {
    ORDINARY_UID = 65534,
    ORDINARY_MARK = O_APPEND, /* which means nothing on a socket */
};

struct TestDaemon {
    Daemon *real;
    Options options;
    char database_path[PATH_MAX];
    char socket_path[PATH_MAX];
    int64_t changed_rows;
};

/* Being another user would take root, so the linker sends the daemon's question here. */
/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl*, readability-identifier-naming) */
int __real_getsockopt(int socket, int level, int name, void *value, socklen_t *size);
int __wrap_getsockopt(int socket, int level, int name, void *value, socklen_t *size);
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl*, readability-identifier-naming) */

int __wrap_getsockopt(int socket, int level, int name, void *value, socklen_t *size)
{
    int result = __real_getsockopt(socket, level, name, value, size);
    if (result == 0 && level == SOL_SOCKET && name == SO_PEERCRED &&
        (fcntl(socket, F_GETFL) & ORDINARY_MARK) != 0) {
        ((struct ucred *)value)->uid = ORDINARY_UID;
    }
    return result;
}

TestClient test_client_connect(TestDaemon *daemon, bool is_administrator)
{
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) == 0);
    REQUIRE(is_administrator || fcntl(ends[1], F_SETFL, O_NONBLOCK | ORDINARY_MARK) == 0);
    connections_accept(daemon->real->connections, ends[1]);
    TestClient client = {.daemon = daemon, .socket = ends[0]};
    ARRAY_RESERVE(client.unread, BUFSIZ);
    return client;
}

void test_client_close(TestClient *client)
{
    close(client->socket);
    ARRAY_FREE(client->unread);
}

/* An input is smaller than the socket's buffer. */
void test_client_send(TestClient *client, const uint8_t *bytes, size_t size)
{
    REQUIRE(size == 0 || send(client->socket, bytes, size, MSG_NOSIGNAL) == (ssize_t)size);
}

static bool has_frame(const TestClient *client)
{
    return client->unread.count >= FRAME_HEADER_SIZE &&
           client->unread.count - FRAME_HEADER_SIZE >= frame_message_size(client->unread.items);
}

Fairshare__V1__Response *test_client_receive(TestClient *client, Arena *arena)
{
    while (!has_frame(client)) {
        ARRAY_RESERVE(client->unread, client->unread.count + BUFSIZ);
        ssize_t size = read(client->socket, client->unread.items + client->unread.count, BUFSIZ);
        if (size > 0) {
            client->unread.count += (size_t)size;
        } else if (size < 0 && errno == EAGAIN) {
            event_base_loop(client->daemon->real->loop, EVLOOP_ONCE);
        } else {
            REQUIRE(client->unread.count == 0);
            return NULL;
        }
    }
    uint8_t *frame = client->unread.items;
    ProtobufCBinaryData packed = {frame_message_size(frame), frame + FRAME_HEADER_SIZE};
    Fairshare__V1__Response *response =
        arena_unpack(arena, &fairshare__v1__response__descriptor, packed);
    REQUIRE(response != NULL);
    client->unread.count -= FRAME_HEADER_SIZE + packed.len;
    memmove(frame, packed.data + packed.len, client->unread.count);
    return response;
}

Fairshare__V1__Response *test_client_call(TestClient *client, Arena *arena, const char *method,
                                          const ProtobufCMessage *body)
{
    Fairshare__V1__Request *request = ARENA_MESSAGE(arena, request);
    request->id = 1;
    request->method = (char *)method;
    request->body = arena_pack(arena, body);
    uint8_t *frame = arena_new(arena, frame_size(&request->base), 1);
    frame_pack(&request->base, frame);
    test_client_send(client, frame, frame_size(&request->base));
    Fairshare__V1__Response *response = test_client_receive(client, arena);
    REQUIRE_OF(method, response != NULL);
    return response;
}

static int count_rows(unsigned kind, void *context, void *statement, void *nanoseconds)
{
    (void)kind;
    (void)nanoseconds;
    TestDaemon *daemon = context;
    const char *sql = sqlite3_sql(statement);
    if (!sqlite3_stmt_readonly(statement) && strstr(sql, "BEGIN") == NULL &&
        strstr(sql, "UPDATE engine") == NULL && strstr(sql, "request_keys") == NULL) {
        daemon->changed_rows += sqlite3_changes(sqlite3_db_handle(statement));
    }
    return 0;
}

static void start(TestDaemon *daemon)
{
    Error error;
    daemon->real = daemon_open(&daemon->options, &error);
    REQUIRE_OF(error.message, daemon->real != NULL);
    sqlite3_trace_v2(store_database(daemon->real->store)->handle, SQLITE_TRACE_PROFILE, count_rows,
                     daemon);
}

static TestDaemon *open_database(const char *folder, const char *name, int64_t time)
{
    TestDaemon *daemon = memory_new(1, sizeof(*daemon));
    snprintf(daemon->database_path, PATH_MAX, "%s/%s", folder, name);
    snprintf(daemon->socket_path, PATH_MAX, "%s/socket", folder);
    daemon->options = (Options){
        .database_path = daemon->database_path,
        .socket_path = daemon->socket_path,
        .clock = {.is_manual = true, .manual_time = time},
    };
    start(daemon);
    return daemon;
}

static void call_with_json(TestClient *client, const char *method_name, json_t *json)
{
    const ProtobufCMethodDescriptor *method = protobuf_c_service_descriptor_get_method_by_name(
        &fairshare__v1__service__descriptor, method_name);
    REQUIRE_OF(method_name, method != NULL);
    Arena arena = {0};
    Error problem;
    const ProtobufCMessage *body = message_from_json(&arena, method->input, json, &problem);
    REQUIRE_OF(problem.message, body != NULL);
    const Fairshare__V1__Error *error = test_client_call(client, &arena, method_name, body)->error;
    REQUIRE_OF(error->message, error == NULL);
    arena_free(&arena);
}

static void build_site(const char *folder)
{
    json_error_t error;
    json_t *calls = json_load_file(FUZZ_SITE_PATH, 0, &error);
    REQUIRE_OF(error.text, calls != NULL);
    TestDaemon *daemon = open_database(folder, "site.db", INVENTION_TIME - 76 * SECONDS_PER_DAY);
    TestClient client = test_client_connect(daemon, true);
    size_t index = 0;
    json_t *pair = NULL;
    json_array_foreach(calls, index, pair) {
        call_with_json(&client, json_string_value(json_array_get(pair, 0)),
                       json_array_get(pair, 1));
    }
    json_decref(calls);
    test_client_close(&client);
    test_daemon_close(daemon);
}

TestDaemon *test_daemon_open(const char *folder)
{
    int directory = open(folder, O_PATH | O_CLOEXEC);
    if (faccessat(directory, "site.db", F_OK, 0) != 0) {
        build_site(folder);
    }
    int site = openat(directory, "site.db", O_RDONLY | O_CLOEXEC);
    int copy = openat(directory, "copy.db", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    REQUIRE(sendfile(copy, site, NULL, INT_MAX) > 0);
    close(copy);
    close(site);
    close(directory);
    return open_database(folder, "copy.db", INVENTION_TIME);
}

TestState test_daemon_state(TestDaemon *daemon)
{
    /* First write what has changed by time alone, so that it is not blamed on the next request. */
    Committer *committer = daemon->real->committer;
    commit_flush(committer);
    commit_save_time(committer);
    Error error;
    REQUIRE_OF(error.message, commit_check_writable(committer, &error));
    return (TestState){snapshot_take(commit_engine(committer)), daemon->changed_rows};
}

void test_daemon_restart(TestDaemon *daemon)
{
    daemon->options.clock = daemon->real->clock;
    daemon_close(daemon->real);
    start(daemon);
}

void test_daemon_close(TestDaemon *daemon)
{
    daemon_close(daemon->real);
    free(daemon);
}
