/* The daemon in this process, with a manual clock, on a new copy of a small site's database. */
#pragma once

#include <fairshare/v1/frame.pb-c.h>

#include "lib/common/memory.h"
#include "proto/codec/arena.h"

typedef struct TestDaemon TestDaemon;

/* The first call for a folder builds the site there. */
TestDaemon *test_daemon_open(const char *folder);
void test_daemon_restart(TestDaemon *daemon);
void test_daemon_close(TestDaemon *daemon);

typedef struct {
    char *engine;         /* as text, which the caller frees */
    int64_t changed_rows; /* so far, apart from the sequence and the requests' keys */
} TestState;

TestState test_daemon_state(TestDaemon *daemon);

/* One client. */
typedef struct {
    TestDaemon *daemon;
    int socket;
    ARRAY(uint8_t) unread;
} TestClient;

/* As the daemon's own user, or as one with no rights. */
TestClient test_client_connect(TestDaemon *daemon, bool is_administrator);
void test_client_close(TestClient *client);

void test_client_send(TestClient *client, const uint8_t *bytes, size_t size);

/* Runs the daemon until there is a response, or it hangs up, which gives NULL. */
Fairshare__V1__Response *test_client_receive(TestClient *client, Arena *arena);

Fairshare__V1__Response *test_client_call(TestClient *client, Arena *arena, const char *method,
                                          const ProtobufCMessage *body);
