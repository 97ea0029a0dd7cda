/*
 * One thread switches the allocation tracepoints on, samples the running threads, and sends both to the viewer.
 * When the viewer hangs up or dies, or the time is up, it puts the trace settings back and ends.
 *
 * A line is a letter, a thread's native id, and text:
 *   H  always the first: 1 if allocations are sampled, or else 0
 *   N  the thread's name
 *   A  a sampled allocation: the tracepoint's text, a tab, and the 15 bytes that Linux keeps of the thread's name
 *   S  the same, for one whose stack was skipped to keep the cost down
 *   F  the next frame of that thread's allocation, innermost first: the tracepoint's text
 *   C  a running thread's frames, innermost first, each as Lpackage/Class;method;line;file and a tab
 *   D  how many samples were dropped
 */

#define _GNU_SOURCE
#include "sampler.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "channel.h"
#include "clock.h"
#include "outbox.h"
#include "running.h"

#define NAME "tgcview sampler"

enum {
    TICK_MS = 20,
    FIND_MS = 200,
    REST_FACTOR = 200, /* Each of its two jobs takes at most one part in this many of a core. */
    FRAMES_PER_MS = 2, /* The VM takes a few microseconds to format each, on the thread that allocates. */
    MOST_SAVED_FRAMES = 2000,
    PATIENCE_MS = 5000,
    EXIT_MS = 500,
    SPARE_REFERENCES = 16,
};

static struct {
    Interface vm, ti;
    SamplerFunctions call;
    int socket, seconds, tracepoints[2], depth_to_put_back;
} job;
static atomic_bool sampling, vm_ending, skipping_stacks;
static atomic_long frames_left;

/* Runs on the allocating thread, which holds the VM's trace lock. Any call into the VM would hang it. */
static int on_tracepoint(Interface env, const char *record, int64_t length, void *data) {
    (void)env, (void)data;
    size_t size = length > 0 ? strnlen(record, (size_t)length) : 0;
    if (memmem(record, size, " j9trc_aux.", 11)) {
        if (!skipping_stacks) frames_left--;
        outbox_add('F', syscall(SYS_gettid), record, size);
    } else if (memmem(record, size, "out-of-line sampled", 19)) {
        char name[16] = "", text[1024];
        prctl(PR_GET_NAME, name);
        snprintf(text, sizeof text, "%.*s\t%s", (int)size, record, name);
        outbox_add(skipping_stacks ? 'S' : 'A', syscall(SYS_gettid), text, strlen(text));
    }
    return 0;
}

static void on_alarm(Interface env, void *id, void *data) { (void)env, (void)id, (void)data; }

static bool set_trace(const char *format, int number) {
    char option[64];
    snprintf(option, sizeof option, format, number);
    return !job.call.set_trace(job.ti, option);
}

static bool trace_on(void) {
    bool done = set_trace("stackdepth=%d", MAX_DEPTH);
    for (int i = 0; i < 2; i++)
        done = done && set_trace("trigger=tpnid{j9mm.%d,jstacktrace}", job.tracepoints[i]) &&
               set_trace("external=j9mm.%d", job.tracepoints[i]);
    return done;
}

/* Not by none=, which would also take them out of the VM's own trace buffers. */
static void trace_off(void *subscription) {
    for (int i = 0; i < 2; i++) {
        set_trace("trigger=!tpnid{j9mm.%d,jstacktrace}", job.tracepoints[i]);
        set_trace("external=!j9mm.%d", job.tracepoints[i]);
    }
    set_trace("stackdepth=%d", job.depth_to_put_back);
    job.call.unsubscribe(job.ti, subscription);
}

/* By the depth, since the VM keeps a note of each change to a trigger. A stack that is cut is never sent as whole. */
static void ration_stacks(int64_t passed_ms) {
    frames_left += FRAMES_PER_MS * passed_ms;
    if (frames_left > MOST_SAVED_FRAMES) frames_left = MOST_SAVED_FRAMES;
    if (frames_left < 0 && !skipping_stacks) {
        skipping_stacks = true;
        set_trace("stackdepth=%d", 1);
    } else if (frames_left > 0 && skipping_stacks) {
        skipping_stacks = !set_trace("stackdepth=%d", MAX_DEPTH);
    }
}

static int64_t rest_ms(int64_t cpu_before_ns, int64_t least_ms) {
    int64_t needed_ms = (now_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns) * REST_FACTOR / 1000000;
    return needed_ms > least_ms ? needed_ms : least_ms;
}

/* False once the viewer has hung up, or the VM is ending. */
static bool send_and_wait(int ms) {
    struct pollfd viewer = {.fd = job.socket, .events = POLLRDHUP};
    return outbox_send(job.socket, PATIENCE_MS) && poll(&viewer, 1, ms) <= 0 && !vm_ending;
}

static void sample_until(Interface jni, int64_t end_ms) {
    unsigned seed = (unsigned)end_ms;
    int64_t sample_at_ms = 0, rationed_ms = now_ms(CLOCK_MONOTONIC);
    for (bool going = true; going && !PushLocalFrame(jni, SPARE_REFERENCES);) {
        int64_t cpu_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
        running_find(jni, job.ti, job.call.get_native_id);
        int64_t find_at_ms = now_ms(CLOCK_MONOTONIC) + rest_ms(cpu_ns, FIND_MS), now;
        do {
            /* Uneven, so that it does not keep step with a timer of the application's. */
            going = send_and_wait(TICK_MS / 2 + rand_r(&seed) % (TICK_MS + 1));
            now = now_ms(CLOCK_MONOTONIC);
            going = going && now < end_ms;
            if (going) ration_stacks(now - rationed_ms);
            rationed_ms = now;
            if (going && now >= sample_at_ms) {
                cpu_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
                running_sample(jni, job.ti);
                sample_at_ms = now + rest_ms(cpu_ns, 0);
            }
        } while (going && now < find_at_ms);
        if (!vm_ending) PopLocalFrame(jni, NULL);
    }
}

static void sample(Interface jni) {
    void *subscription = NULL;
    skipping_stacks = false;
    frames_left = MOST_SAVED_FRAMES;
    /* Without these, frames only lack their lines. */
    AddCapabilities(job.ti, (&(Capabilities){.source_file_names = 1, .line_numbers = 1}));
    if (!job.tracepoints[0] || job.call.subscribe(job.ti, NAME, on_tracepoint, on_alarm, NULL, &subscription))
        subscription = NULL;
    /* Past the outbox, which the first allocation may have reached by now. */
    send(job.socket, subscription && trace_on() ? "H 0 1\n" : "H 0 0\n", 6, MSG_NOSIGNAL);
    sample_until(jni, now_ms(CLOCK_MONOTONIC) + 1000 * (int64_t)job.seconds);
    if (!vm_ending) {
        ExceptionClear(jni);
        if (subscription) trace_off(subscription);
    }
    outbox_send(job.socket, EXIT_MS);
}

static void *run(void *unused) {
    Interface jni;
    int socket = job.socket;
    pthread_setname_np(pthread_self(), NAME);
    if (!AttachCurrentThreadAsDaemon(job.vm, &jni, (&(AttachArguments){JNI_1_2, NAME, NULL}))) {
        sample(jni);
        if (!vm_ending) DetachCurrentThread(job.vm);
    }
    if (!vm_ending) outbox_clear();
    /* In this order, so that a viewer that has seen the end may start again at once. */
    sampling = false;
    close(socket);
    return unused;
}

int sampler_start(Interface vm, Interface ti, const SamplerFunctions *call, const char *options) {
    int directory = 0;
    pthread_t thread;
    if (sampling) return ALREADY_SAMPLING;
    sscanf(options, "%d:%d:%d:%d:%n", &job.seconds, &job.tracepoints[0], &job.tracepoints[1], &job.depth_to_put_back,
           &directory);
    if (!directory || !call->set_trace || !call->subscribe || !call->unsubscribe || !call->get_native_id)
        return NO_SAMPLING;
    job.vm = vm, job.ti = ti, job.call = *call;
    if ((job.socket = channel_connect(options + directory)) < 0) return NO_CHANNEL;
    sampling = true;
    if (!pthread_create(&thread, NULL, run, NULL)) {
        pthread_detach(thread);
        return ATTACHED;
    }
    sampling = false;
    close(job.socket);
    return NO_THREAD;
}

void sampler_stop(void) {
    vm_ending = true;
    for (int waited_ms = 0; sampling && waited_ms < EXIT_MS; waited_ms += TICK_MS / 4) poll(NULL, 0, TICK_MS / 4);
}
