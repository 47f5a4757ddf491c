/* The daemon's request path. The input is the bytes on a connection, first of an ordinary user and
 * then of the administrator, to the site of site.json.
 *
 * After a request with an odd id the client waits for its answers; others are pipelined. Each gets
 * one answer, in order. Refusals and reads change nothing, the ordinary user nothing in the engine,
 * and a restart keeps what did change. */
#include <fairshare/v1/service.pb-c.h>
#include <sys/socket.h>

#include "proto/codec/frame.h"
#include "proto/codec/json.h"
#include "proto/codec/message.h"
#include "tests/fuzz/support/frames.h"
#include "tests/fuzz/support/invention.h"
#include "tests/fuzz/support/require.h"
#include "tests/fuzz/support/target.h"
#include "tests/fuzz/support/test_daemon.h"

#define SERVICE (&fairshare__v1__service__descriptor)

typedef Fairshare__V1__Request Request;
typedef Fairshare__V1__Response Response;

typedef struct {
    Arena arena;
    TestClient client;
    ARRAY(uint64_t) watch_ids;
    bool has_written;
} Talk;

static const ProtobufCMethodDescriptor *method_of(const Request *request)
{
    return protobuf_c_service_descriptor_get_method_by_name(SERVICE, request->method);
}

static bool begins_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* As service.proto promises it, and not as the daemon's table has it. */
static bool is_read(const char *method)
{
    return begins_with(method, "Get") || begins_with(method, "List") ||
           begins_with(method, "Verify") || begins_with(method, "Watch");
}

/* Whether asking again gives the same, and nothing more. Each backup and link is new, and the
 * metrics are of the process. */
static bool is_plain_read(const char *method)
{
    return is_read(method) && !begins_with(method, "Watch") && strcmp(method, "GetBackup") != 0 &&
           strcmp(method, "GetMetrics") != 0 && strcmp(method, "GetPageLink") != 0;
}

static bool is_write(Arena *arena, const Request *request)
{
    const ProtobufCMessage *body = arena_unpack(arena, method_of(request)->input, request->body);
    REQUIRE(body != NULL);
    const ProtobufCFieldDescriptor *dry_run =
        protobuf_c_message_descriptor_get_field_by_name(body->descriptor, "dry_run");
    return !is_read(request->method) &&
           !(dry_run != NULL && *(const protobuf_c_boolean *)field_value(body, dry_run, 0));
}

/* Nothing here makes the disk fail, so only a fault of the daemon's gives those two codes. */
static void check_refusal(const Fairshare__V1__Error *error)
{
    require_message(error->message);
    REQUIRE_OF(error->message, error->code != FAIRSHARE__V1__CODE__CODE_UNSPECIFIED);
    REQUIRE_OF(error->message, error->code != FAIRSHARE__V1__CODE__CODE_INTERNAL &&
                                   error->code != FAIRSHARE__V1__CODE__CODE_UNAVAILABLE);
}

/* Passes over what the watches send. A watch's id is never used again: see usable_frames. */
static const Response *receive_answer(Talk *talk)
{
    for (;;) {
        const Response *response = test_client_receive(&talk->client, &talk->arena);
        bool is_of_watch = false;
        for (size_t i = 0; response != NULL && i < talk->watch_ids.count; i++) {
            is_of_watch = is_of_watch || talk->watch_ids.items[i] == response->id;
        }
        if (response != NULL && response->error != NULL) {
            check_refusal(response->error);
        }
        if (!is_of_watch) {
            return response;
        }
    }
}

/* Returns whether a write was accepted. */
static bool check_answer(Talk *talk, const Request *request)
{
    const Response *response = receive_answer(talk);
    REQUIRE_OF(request->method, response != NULL && response->id == request->id);
    if (response->error != NULL) {
        REQUIRE(response->body.len == 0 && !response->more);
        return false;
    }
    REQUIRE_OF(request->method, method_of(request) != NULL);
    const ProtobufCMessage *body =
        arena_unpack(&talk->arena, method_of(request)->output, response->body);
    Error problem;
    REQUIRE_OF(request->method, body != NULL);
    REQUIRE_OF(problem.message, text_check_message(body, true, &problem));
    if (response->more) {
        ARRAY_PUSH(talk->watch_ids, response->id);
    }
    return is_write(&talk->arena, request);
}

/* Up to where the daemon should hang up, the caller becomes another, or answers could be taken for
 * a watch's plans. Of the rest, only the refusals are checked. */
static size_t usable_frames(const Frames *frames)
{
    for (size_t i = 0; i < frames->envelopes.count; i++) {
        const Request *request = frames->envelopes.items[i];
        bool is_usable = request->id != 0 && !text_is_given(request->authorization);
        for (size_t j = 0; j < i; j++) {
            const Request *earlier = frames->envelopes.items[j];
            is_usable &= earlier->id != request->id || !begins_with(earlier->method, "Watch");
        }
        if (!is_usable) {
            return i;
        }
    }
    return frames->envelopes.count;
}

/* Returns the bytes that it has sent. */
static size_t send_requests(Talk *talk, const Input *input, const Frames *frames,
                            bool is_administrator)
{
    TestState state = test_daemon_state(talk->client.daemon);
    size_t count = usable_frames(frames);
    size_t sent = 0;
    size_t answered = 0;
    for (size_t i = 0; i < count; i++) {
        size_t size = FRAME_HEADER_SIZE + frame_message_size(input->bytes + sent);
        test_client_send(&talk->client, input->bytes + sent, size);
        sent += size;
        const Request *request = frames->envelopes.items[i];
        if (request->id % 2 == 0 && i + 1 < count) {
            continue;
        }
        bool has_written = false;
        while (answered <= i) {
            has_written |= check_answer(talk, frames->envelopes.items[answered++]);
        }
        TestState new_state = test_daemon_state(talk->client.daemon);
        if (!has_written || !is_administrator) {
            require_same_text(state.engine, new_state.engine);
        }
        REQUIRE_OF(request->method, has_written || state.changed_rows == new_state.changed_rows);
        talk->has_written |= has_written;
        free(state.engine);
        state = new_state;
    }
    free(state.engine);
    return sent;
}

/* Returns whether a write was accepted. */
static bool converse(TestDaemon *daemon, const Input *input, bool is_administrator)
{
    Talk talk = {.client = test_client_connect(daemon, is_administrator)};
    Frames frames =
        frames_read(&talk.arena, &fairshare__v1__request__descriptor, input->bytes, input->size);
    size_t sent = send_requests(&talk, input, &frames, is_administrator);
    test_client_send(&talk.client, input->bytes + sent, input->size - sent);
    shutdown(talk.client.socket, SHUT_WR);
    /* Whatever the rest is, the daemon hangs up. Where it is no request, it may only refuse. */
    for (const Response *last = NULL; (last = receive_answer(&talk)) != NULL;) {
        REQUIRE(sent < frames.size || (last->id == 0 && last->error != NULL));
    }
    test_client_close(&talk.client);
    ARRAY_FREE(frames.envelopes);
    ARRAY_FREE(talk.watch_ids);
    arena_free(&talk.arena);
    return talk.has_written;
}

/* The answer of each read to an empty request. The caller frees the text. */
static char *read_everything(TestDaemon *daemon)
{
    Arena arena = {0};
    TestClient client = test_client_connect(daemon, true);
    json_t *answers = json_object();
    for (size_t i = 0; i < SERVICE->n_methods; i++) {
        const ProtobufCMethodDescriptor *method = &SERVICE->methods[i];
        if (is_plain_read(method->name)) {
            const Response *response = test_client_call(&client, &arena, method->name,
                                                        arena_message(&arena, method->input));
            const ProtobufCMessage *answer =
                response->error != NULL ? &response->error->base
                                        : arena_unpack(&arena, method->output, response->body);
            json_object_set_new(answers, method->name, message_to_json(answer));
        }
    }
    char *text = json_dumps(answers, JSON_INDENT(1));
    json_decref(answers);
    test_client_close(&client);
    arena_free(&arena);
    return text;
}

static void require_same_after_restart(TestDaemon *daemon)
{
    char *before = read_everything(daemon);
    test_daemon_restart(daemon);
    char *after = read_everything(daemon);
    require_same_text(before, after);
    free(after);
    free(before);
}

static void test(const Input *input)
{
    TestDaemon *daemon = test_daemon_open(input->folder);
    converse(daemon, input, false);
    if (converse(daemon, input, true)) {
        require_same_after_restart(daemon);
    }
    test_daemon_close(daemon);
}

static Request *invent_request(Arena *arena, Random *random)
{
    const ProtobufCMethodDescriptor *method =
        &SERVICE->methods[random_index(random, SERVICE->n_methods)];
    Request *request = ARENA_MESSAGE(arena, request);
    request->id = (uint64_t)random_between(random, 1, 16000);
    request->method = (char *)method->name;
    request->key = random_one_in(random, 16) ? "key" : "";
    request->body = arena_pack(arena, invent_message(arena, method->input, random));
    return request;
}

static void change_request(Arena *arena, Request *request, Random *random)
{
    const ProtobufCMethodDescriptor *method = method_of(request);
    ProtobufCMessage *body = method ? arena_unpack(arena, method->input, request->body) : NULL;
    if (body != NULL) {
        invent_change(arena, body, random);
        request->body = arena_pack(arena, body);
    }
}

static void change_requests(Arena *arena, Frames *frames, Random *random)
{
    size_t count = frames->envelopes.count;
    size_t position = random_index(random, count + 1);
    int64_t choice = count > 0 ? random_between(random, 0, 9) : 0;
    if (choice < 3) {
        ARRAY_INSERT(frames->envelopes, position, invent_request(arena, random));
    } else if (choice < 8) {
        change_request(arena, frames->envelopes.items[position % count], random);
    } else if (choice < 9) {
        void *repeated = frames->envelopes.items[random_index(random, count)];
        ARRAY_INSERT(frames->envelopes, position, repeated);
    } else {
        ARRAY_REMOVE(frames->envelopes, position % count);
    }
}

/* Several changes at once, since starting the daemon costs far more than a request. */
static size_t mutate(uint8_t *bytes, size_t size, size_t size_max, Random *random)
{
    Arena arena = {0};
    Frames frames = frames_read(&arena, &fairshare__v1__request__descriptor, bytes, size);
    for (int64_t left = random_between(random, 1, 16); left > 0; left--) {
        change_requests(&arena, &frames, random);
    }
    if (random_one_in(random, 64)) {
        /* In site.json, the secret of a token is its name. */
        Request *sign_in = ARENA_MESSAGE(&arena, request);
        sign_in->authorization = random_one_in(random, 2) ? "Bearer ada" : "Bearer bo";
        ARRAY_INSERT(frames.envelopes, 0, sign_in);
    }
    size = frames_write(&frames, bytes, size_max);
    ARRAY_FREE(frames.envelopes);
    arena_free(&arena);
    return size;
}

const Target requests_target = {
    .name = "requests", .test = test, .mutate = mutate, .short_runs = 30};
