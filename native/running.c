/*
 * The kernel says which threads are running: to Java, one that waits in a socket's read is running too.
 * Taking a stack stops only that thread, at its next yield point.
 */

#define _GNU_SOURCE
#include "running.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "clock.h"
#include "outbox.h"

enum { MAX_ACTIVE = 256, CHECKS_A_TICK = 16, STACKS_A_TICK = 3, CLOCK_SLOTS = 1 << 14, SPARE_REFERENCES = 16 };

static struct {
    void *thread;
    long id;
} active[MAX_ACTIVE];
static unsigned active_count, turn, first_listed;
/* By native id. Two threads that share a slot only seem active. */
static uint32_t cpu_seen[CLOCK_SLOTS];
static atomic_uint collections;

void running_note_collection(void) { collections++; }

static bool has_used_cpu(long id) {
    /* Linux's clock for one thread, as pthread_getcpuclockid makes it. */
    uint32_t before = cpu_seen[id % CLOCK_SLOTS], now = (uint32_t)now_ns((clockid_t)(~(unsigned)id << 3 | 6));
    cpu_seen[id % CLOCK_SLOTS] = now;
    return now != before;
}

static bool send_name(Interface jni, Interface ti, void *thread, long id) {
    ThreadInfo info;
    if (GetThreadInfo(ti, thread, &info)) return false;
    if (info.name) outbox_add('N', id, info.name, strlen(info.name));
    Deallocate(ti, info.name);
    DeleteLocalRef(jni, info.group);
    DeleteLocalRef(jni, info.context_loader);
    return true;
}

void running_find(Interface jni, Interface ti, ExtensionFunction get_native_id) {
    int32_t count;
    void **threads;
    long self = syscall(SYS_gettid);
    active_count = 0;
    if (GetAllThreads(ti, &count, &threads)) return;
    /* Otherwise -Xcheck:jni warns of so many references. */
    if (EnsureLocalCapacity(jni, count + SPARE_REFERENCES)) ExceptionClear(jni);
    /* If too many are active, others come first each time. */
    first_listed += MAX_ACTIVE;
    for (int32_t i = 0; i < count; i++) {
        void *thread = threads[(first_listed + (unsigned)i) % (unsigned)count];
        int64_t id;
        if (get_native_id(ti, thread, &id) || id <= 0 || id == self || !has_used_cpu((long)id)) continue;
        if (active_count < MAX_ACTIVE && send_name(jni, ti, thread, (long)id)) {
            active[active_count].thread = thread;
            active[active_count++].id = (long)id;
        }
    }
    Deallocate(ti, threads);
}

static bool is_running(long id) {
    char text[64];
    snprintf(text, sizeof text, "/proc/self/task/%ld/stat", id);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    text[length > 0 ? length : 0] = 0;
    char *name_end = strrchr(text, ')');
    return name_end && !strncmp(name_end, ") R", 3);
}

/* 0 if it is not known, and -1 in a native method. */
static int line_of(Interface ti, Frame frame) {
    int32_t count;
    LineStart *starts, best = {-1, 0};
    if (frame.location < 0) return -1;
    if (GetLineNumberTable(ti, frame.method, &count, &starts)) return 0;
    for (LineStart *each = starts; each < starts + count; each++)
        if (each->location <= frame.location && each->location > best.location) best = *each;
    Deallocate(ti, starts);
    return best.line;
}

/* A class's signature and a method's name cannot hold a semicolon of their own. */
static size_t describe(Interface ti, Frame frame, void *class, char *text, size_t room) {
    char *signature = NULL, *name = NULL, *file = NULL;
    int length = 0;
    if (!GetClassSignature(ti, class, &signature, NULL) && !GetMethodName(ti, frame.method, &name, NULL, NULL)) {
        if (GetSourceFileName(ti, class, &file)) file = NULL;
        length = snprintf(text, room, "%s%s;%d;%s\t", signature, name, line_of(ti, frame), file ? file : "");
    }
    Deallocate(ti, signature);
    Deallocate(ti, name);
    Deallocate(ti, file);
    return (size_t)length < room ? (size_t)length : 0;
}

static void send_stack(Interface jni, Interface ti, void *thread, long id) {
    static char text[LINE_BYTES];
    Frame frames[MAX_DEPTH];
    void *classes[MAX_DEPTH];
    int32_t depth = 0, held = 0;
    if (PushLocalFrame(jni, MAX_DEPTH + SPARE_REFERENCES)) {
        ExceptionClear(jni);
        return;
    }
    unsigned before = collections;
    if (GetStackTrace(ti, thread, 0, MAX_DEPTH, frames, &depth)) depth = 0;
    /*
     * The thread runs on, and OpenJ9 frees the ids of an unloaded class's methods. So first hold each class, and
     * give up the sample if a collection has come in between.
     */
    while (held < depth && collections == before && !GetMethodDeclaringClass(ti, frames[held].method, &classes[held]))
        held++;
    size_t length = 0;
    for (int32_t i = 0; held == depth && i < depth; i++)
        length += describe(ti, frames[i], classes[i], text + length, sizeof text - length);
    if (length) outbox_add('C', id, text, length);
    PopLocalFrame(jni, NULL);
}

void running_sample(Interface jni, Interface ti) {
    for (unsigned checks = 0, stacks = 0; checks < active_count && checks < CHECKS_A_TICK && stacks < STACKS_A_TICK;
         checks++) {
        turn = (turn + 1) % active_count;
        if (!is_running(active[turn].id)) continue;
        send_stack(jni, ti, active[turn].thread, active[turn].id);
        stacks++;
    }
}
