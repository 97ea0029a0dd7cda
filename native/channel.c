/*
 * Each viewer has a ring, which the collector fills and one thread empties into the viewer's socket.
 * The two share no lock, so nothing a viewer does can lengthen a pause. The thread lives only while
 * there is a viewer.
 *
 * A frame is a letter, a length of 32 bits in this machine's byte order, and that much text:
 *   H  the time in milliseconds, and the heap's limit in bytes or 0; always the first
 *   G  verbose GC
 *   D  how many records were dropped at this point of it
 *   M  the time, then a line for each category: its parent's line, bytes deep and shallow, allocations, name.
 *      It follows all verbose GC from before that time.
 */

#define _GNU_SOURCE
#include "channel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "clock.h"

enum {
    MAX_VIEWERS = 4,
    RING_BYTES = 2 << 20,
    HEADER_BYTES = 5,
    TEXT_BYTES = 48 << 10,
    MAX_CATEGORIES = 256, /* With lines of at most 160 bytes they fit in one frame. */
    TICK_MS = 100,
    SAMPLE_MS = 1000,
    LARGEST_PAGE = 64 << 10,
};

typedef struct {
    atomic_bool open;
    atomic_size_t written, taken; /* They only rise; a place in the ring is the remainder. */
    atomic_size_t dropped;
    char *ring;
    int socket;
    int64_t sample_at_ms;
    size_t frame_bytes, sent_bytes;
    char frame[HEADER_BYTES + TEXT_BYTES];
} Viewer;

/* Nothing is ever freed, so a callback that is under way when a viewer leaves has nothing to trip over. */
static Viewer viewers[MAX_VIEWERS];
static _Alignas(4096) char rings[MAX_VIEWERS * RING_BYTES + LARGEST_PAGE];

/* Only callbacks take this one: concurrent collectors report from several threads. */
static pthread_mutex_t copying = PTHREAD_MUTEX_INITIALIZER;

/* Guards the rest, and is never held across a call that can block. */
static pthread_mutex_t state = PTHREAD_MUTEX_INITIALIZER;
static bool thread_running, stopped;
static Interface vm_ti;
static ExtensionFunction vm_categories;

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

void channel_copy(const char *text, size_t length) {
    pthread_mutex_lock(&copying);
    for (Viewer *viewer = viewers; viewer < viewers + MAX_VIEWERS; viewer++) {
        if (!viewer->open) continue;
        size_t written = viewer->written;
        /* Dropping goes on until it has been reported, so that the report marks the place of the hole. */
        if (viewer->dropped || length > RING_BYTES - (written - viewer->taken)) {
            viewer->dropped++;
            continue;
        }
        size_t at = written % RING_BYTES, first = least(length, RING_BYTES - at);
        memcpy(viewer->ring + at, text, first);
        memcpy(viewer->ring, text + first, length - first);
        viewer->written = written + length;
    }
    pthread_mutex_unlock(&copying);
}

static bool seal(Viewer *viewer, char kind, size_t length) {
    uint32_t field = (uint32_t)length;
    viewer->frame[0] = kind;
    memcpy(viewer->frame + 1, &field, sizeof field);
    viewer->frame_bytes = HEADER_BYTES + length;
    viewer->sent_bytes = 0;
    return true;
}

#define FRAME(viewer, kind, ...) \
    seal(viewer, kind, (size_t)snprintf((viewer)->frame + HEADER_BYTES, TEXT_BYTES, __VA_ARGS__))

static bool frame_categories(Viewer *viewer) {
    static Category categories[MAX_CATEGORIES];
    int32_t count = 0, total = 0;
    int64_t now = now_ms(CLOCK_MONOTONIC);
    if (stopped || now < viewer->sample_at_ms) return false;
    viewer->sample_at_ms = now + SAMPLE_MS;
    if (vm_categories(vm_ti, (int32_t)CATEGORIES_VERSION, (int32_t)MAX_CATEGORIES, categories, &count, &total))
        return false;
    char *text = viewer->frame + HEADER_BYTES;
    size_t length = (size_t)snprintf(text, TEXT_BYTES, "%lld\n", (long long)now_ms(CLOCK_REALTIME));
    for (Category *row = categories; row < categories + count; row++)
        length += (size_t)snprintf(text + length, TEXT_BYTES - length, "%d %lld %lld %lld %.80s\n",
                                   row->parent ? (int)(row->parent - categories) : -1, (long long)row->bytes_deep,
                                   (long long)row->bytes_shallow, (long long)row->allocations_deep, row->name);
    return seal(viewer, 'M', length);
}

static bool frame_records(Viewer *viewer) {
    /* Read first: once it is set the ring stops growing, so an empty ring then means that the hole is next. */
    bool dropping = viewer->dropped;
    size_t taken = viewer->taken, at = taken % RING_BYTES;
    size_t length = least(least(viewer->written - taken, RING_BYTES - at), TEXT_BYTES);
    if (!length) return dropping && FRAME(viewer, 'D', "%zu", atomic_exchange(&viewer->dropped, 0));
    memcpy(viewer->frame + HEADER_BYTES, viewer->ring + at, length);
    viewer->taken = taken + length;
    return seal(viewer, 'G', length);
}

/* Sends until the socket is full, there is no more, or a ring's worth has gone. False if the viewer has left. */
static bool pump(Viewer *viewer) {
    for (size_t total = 0; total <= RING_BYTES;) {
        if (viewer->sent_bytes == viewer->frame_bytes && !frame_records(viewer) && !frame_categories(viewer)) break;
        ssize_t sent = send(viewer->socket, viewer->frame + viewer->sent_bytes,
                            viewer->frame_bytes - viewer->sent_bytes, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent < 0) return errno == EAGAIN || errno == EINTR;
        viewer->sent_bytes += (size_t)sent;
        total += (size_t)sent;
    }
    return true;
}

static void dismiss(Viewer *viewer) {
    viewer->open = false;
    close(viewer->socket);
    madvise(viewer->ring, RING_BYTES, MADV_DONTNEED);
}

static void *serve(void *unused) {
    struct pollfd sockets[MAX_VIEWERS] = {{0}};
    pthread_setname_np(pthread_self(), "tgcview agent");
    for (;;) {
        bool any = false;
        pthread_mutex_lock(&state);
        for (int i = 0; i < MAX_VIEWERS; i++) {
            Viewer *viewer = &viewers[i];
            if (viewer->open && (sockets[i].revents & ~POLLOUT || !pump(viewer))) dismiss(viewer);
            short blocked = viewer->sent_bytes < viewer->frame_bytes ? POLLOUT : 0;
            sockets[i] = (struct pollfd){.fd = viewer->open ? viewer->socket : -1, .events = POLLRDHUP | blocked};
            any |= viewer->open;
        }
        thread_running = any;
        pthread_mutex_unlock(&state);
        if (!any) return unused;
        poll(sockets, MAX_VIEWERS, TICK_MS);
    }
}

static bool start_thread(void) {
    pthread_t thread;
    sigset_t all, before;
    /* The VM's signal handlers expect to run on its own threads. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread, NULL, serve, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) pthread_detach(thread);
    return started;
}

int channel_connect(const char *directory) {
    /* By way of a descriptor, because a socket's path may have only 107 bytes. */
    int folder = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return -1;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/channel", folder);
    struct ucred peer;
    socklen_t size = sizeof peer;
    int channel = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool trusted = channel >= 0 && !connect(channel, (struct sockaddr *)&address, sizeof address) &&
                   !getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &peer, &size) &&
                   (peer.uid == geteuid() || peer.uid == 0);
    close(folder);
    if (!trusted && channel >= 0) close(channel);
    return trusted ? channel : -1;
}

int channel_open(int socket, int64_t max_heap_bytes, Interface ti, ExtensionFunction get_categories) {
    pthread_mutex_lock(&state);
    int slot = 0;
    while (slot < MAX_VIEWERS && viewers[slot].open) slot++;
    if (slot < MAX_VIEWERS && !thread_running) thread_running = start_thread();
    int result = slot == MAX_VIEWERS ? TOO_MANY_VIEWERS : thread_running ? ATTACHED : NO_THREAD;
    if (result == ATTACHED) {
        Viewer *viewer = &viewers[slot];
        vm_ti = ti;
        vm_categories = get_categories;
        if (!viewer->ring) viewer->ring = rings + -(uintptr_t)rings % LARGEST_PAGE + slot * RING_BYTES;
        viewer->socket = socket;
        viewer->sample_at_ms = 0;
        viewer->taken = viewer->written;
        viewer->dropped = 0;
        FRAME(viewer, 'H', "%lld %lld", (long long)now_ms(CLOCK_REALTIME), (long long)max_heap_bytes);
        viewer->open = true;
    }
    pthread_mutex_unlock(&state);
    return result;
}

void channel_stop(void) {
    pthread_mutex_lock(&state);
    stopped = true;
    for (Viewer *viewer = viewers; viewer < viewers + MAX_VIEWERS; viewer++)
        if (viewer->open) pump(viewer);
    pthread_mutex_unlock(&state);
}
