#include "http/exchange.h"

#include "base/memory.h"

#include <unistd.h>

void *exchange_keep(exchange *call, void *block) {
    if (block == NULL || !memory_grow(&call->blocks, &call->block_capacity, call->block_count + 1,
                                      sizeof *call->blocks)) {
        memory_free(block);
        return NULL;
    }
    call->blocks[call->block_count++] = block;
    return block;
}

void exchange_release_request(exchange *call) {
    while (call->block_count > 0) {
        memory_free(call->blocks[--call->block_count]);
    }
    memory_free(call->blocks);
    call->blocks = NULL;
    call->block_capacity = 0;
    json_destroy(call->document);
    call->document = NULL;
    buffer_free(&call->body);
    if (call->spool >= 0) {
        close(call->spool);
        call->spool = -1;
    }
}

rlda_status exchange_check_limit(size_t count, const char *things, size_t limit, const char *name,
                                 rlda_error *error) {
    if (count <= limit) {
        return RLDA_OK;
    }
    return error_set(error, RLDA_TOO_LARGE, "limit_exceeded",
                     " has %zu %s, past the limit %s of %zu; send fewer, or raise --%s", count,
                     things, name, limit, name);
}
