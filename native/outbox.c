/* Two buffers: one is filled while the other is sent, so a slow viewer never holds up a thread that adds. */

#define _GNU_SOURCE
#include "outbox.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>

enum { BUFFER_BYTES = 512 << 10, HEAD_BYTES = 32, LARGEST_PAGE = 64 << 10 };

static _Alignas(4096) char memory[2 * BUFFER_BYTES + LARGEST_PAGE];
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
static int filling;
static size_t used, dropped;

static char *buffer(int number) { return memory + -(uintptr_t)memory % LARGEST_PAGE + number * BUFFER_BYTES; }

void outbox_add(char kind, long thread, const char *text, size_t length) {
    if (length > LINE_BYTES) length = LINE_BYTES;
    pthread_mutex_lock(&adding);
    /* Dropping goes on until the next sending, so that no stack has a hole. Room is kept to report it. */
    if (dropped || used + length + 2 * HEAD_BYTES > BUFFER_BYTES) {
        dropped += !dropped || kind == 'A' || kind == 'C';
    } else {
        char *line = buffer(filling);
        used += (size_t)snprintf(line + used, HEAD_BYTES, "%c %ld ", kind, thread);
        for (size_t i = 0; i < length && text[i]; i++) line[used++] = text[i] == '\n' ? ' ' : text[i];
        line[used++] = '\n';
    }
    pthread_mutex_unlock(&adding);
}

bool outbox_send(int socket, int patience_ms) {
    pthread_mutex_lock(&adding);
    char *next = buffer(filling), *end = next + used;
    if (dropped) end += snprintf(end, HEAD_BYTES, "D 0 %zu\n", dropped);
    filling = !filling;
    used = dropped = 0;
    pthread_mutex_unlock(&adding);
    while (next < end) {
        ssize_t sent = send(socket, next, (size_t)(end - next), MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent >= 0) next += sent;
        else if (errno != EAGAIN && errno != EINTR) return false;
        else if (!poll(&(struct pollfd){.fd = socket, .events = POLLOUT}, 1, patience_ms)) return false;
    }
    return true;
}

void outbox_clear(void) {
    used = dropped = 0;
    madvise(buffer(0), 2 * BUFFER_BYTES, MADV_DONTNEED);
}
