/* What a sandbox sends to the agent: an HTTP request, and the OTLP in its body. */
#include "tests/fuzz/fuzz.h"

#include "agent/egress/otlp.h"
#include "agent/egress/request.h"
#include "agent/process/fd.h"
#include "base/json.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum {
    MOST_BODY_BYTES = 2000
};

static void only_sound_calls_are_read(struct piece body)
{
    AUTO_JSON json_t *logs =
        json_loadb(body.bytes, body.length, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    struct model_calls calls = {0};
    otlp_read_calls(logs, FUZZ_NOW, &calls);
    for (size_t i = 0; i < calls.count; i++)
        REQUIRE(otlp_call_is_valid(&calls.items[i]) && calls.items[i].time <= FUZZ_NOW);
    free(calls.items);
}

void fuzz(struct piece input)
{
    only_sound_calls_are_read(input);

    AUTO_ERROR struct error err = {0};
    AUTO_FD int sandbox = -1, proxy = -1;
    REQUIRE(fd_make_pair(SOCK_STREAM, &sandbox, &proxy, &err));
    REQUIRE(send(sandbox, input.bytes, input.length, 0) == (ssize_t)input.length);
    shutdown(sandbox, SHUT_WR);

    AUTO_REQUEST struct request request = {.fd = proxy};
    AUTO_BUF struct buf body = {0};
    if (!request_read_head(&request))
        return;
    REQUIRE(!strpbrk(request.target, " \r\n"));
    if (request_read_body(&request, MOST_BODY_BYTES, &body) == STATUS_OK)
        REQUIRE(body.length <= MOST_BODY_BYTES);
}
