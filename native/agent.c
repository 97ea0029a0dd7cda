/*
 * tgcview's JVMTI agent for OpenJ9. Each viewer loads it with its own private directory as the option.
 * With "statics=" before the directory, it only names the static fields, and verbose GC stays as it is.
 * With "sample=", it samples allocations and running threads: see sampler.c.
 */

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "channel.h"
#include "running.h"
#include "sampler.h"
#include "statics.h"

#define STATICS "statics="
#define SAMPLE "sample="
#define EXPORT __attribute__((visibility("default")))

static pthread_mutex_t attaching = PTHREAD_MUTEX_INITIALIZER;
static Interface ti;
static ExtensionFunction subscribe, get_categories;
static SamplerFunctions for_sampling;
static void *subscription;

static int on_record(Interface env, const char *record, int64_t length, void *data) {
    (void)env, (void)data;
    running_note_collection();
    if (length > 0) channel_copy(record, (size_t)length);
    return 0;
}

/* The VM does not check this callback for null. */
static void on_alarm(Interface env, void *id, void *data) { (void)env, (void)id, (void)data; }

static void release(Extension *extension) {
    for (int32_t i = 0; i < extension->parameter_count; i++) Deallocate(ti, extension->parameters[i].name);
    Deallocate(ti, extension->parameters);
    Deallocate(ti, extension->errors);
    Deallocate(ti, extension->description);
    Deallocate(ti, extension->id);
}

/* Leaves `ti` null, and nothing behind, on a VM that lacks them. */
static void find_extensions(Interface vm) {
    int32_t count = 0;
    Extension *extensions = NULL;
    if (GetEnv(vm, &ti, JVMTI_1_0)) {
        ti = NULL;
        return;
    }
    if (!GetExtensionFunctions(ti, &count, &extensions)) {
        for (Extension *each = extensions; each < extensions + count; each++) {
            if (!strcmp(each->id, "com.ibm.RegisterVerboseGCSubscriber")) subscribe = each->function;
            if (!strcmp(each->id, "com.ibm.GetMemoryCategories")) get_categories = each->function;
            if (!strcmp(each->id, "com.ibm.SetVmTrace")) for_sampling.set_trace = each->function;
            if (!strcmp(each->id, "com.ibm.RegisterTracePointSubscriber")) for_sampling.subscribe = each->function;
            if (!strcmp(each->id, "com.ibm.DeregisterTracePointSubscriber")) for_sampling.unsubscribe = each->function;
            if (!strcmp(each->id, "com.ibm.GetOSThreadID")) for_sampling.get_native_id = each->function;
            release(each);
        }
        Deallocate(ti, extensions);
    }
    if (!subscribe || !get_categories) {
        DisposeEnvironment(ti);
        ti = NULL;
    }
}

/* Runtime.maxMemory(), or 0. A late subscriber never gets the log's header, which has the limit. */
static int64_t max_heap_bytes(Interface vm) {
    Interface jni;
    if (GetEnv(vm, &jni, JNI_1_2)) return 0;
    void *class = FindClass(jni, "java/lang/Runtime");
    void *getter = class ? GetStaticMethodID(jni, class, "getRuntime", "()Ljava/lang/Runtime;") : NULL;
    void *method = getter ? GetMethodID(jni, class, "maxMemory", "()J") : NULL;
    void *runtime = method ? CallStaticObjectMethod(jni, class, getter) : NULL;
    int64_t bytes = !ExceptionCheck(jni) && runtime ? CallLongMethod(jni, runtime, method) : 0;
    if (!ExceptionCheck(jni)) return bytes;
    ExceptionClear(jni);
    return 0;
}

/*
 * One subscription serves for the VM's life. Ending it would not turn verbose GC off again, and
 * it frees a record that a collector thread may be reading.
 */
static void *subscribed(void) {
    if (!subscription && subscribe(ti, "tgcview", on_record, on_alarm, NULL, &subscription)) subscription = NULL;
    return subscription;
}

static int attach(Interface vm, const char *directory) {
    if (!ti) find_extensions(vm);
    if (!ti) return NO_EXTENSIONS;
    if (directory && !strncmp(directory, STATICS, strlen(STATICS)))
        return write_statics(vm, ti, directory + strlen(STATICS)) ? NO_STATICS : ATTACHED;
    if (directory && !strncmp(directory, SAMPLE, strlen(SAMPLE)))
        return subscribed() ? sampler_start(vm, ti, &for_sampling, directory + strlen(SAMPLE)) : NOT_SUBSCRIBED;
    int socket = directory ? channel_connect(directory) : -1;
    if (socket < 0) return NO_CHANNEL;
    int result = subscribed() ? channel_open(socket, max_heap_bytes(vm), ti, get_categories) : NOT_SUBSCRIBED;
    if (result != ATTACHED) close(socket);
    return result;
}

EXPORT int32_t Agent_OnAttach(Interface vm, const char *options, void *reserved) {
    (void)reserved;
    pthread_mutex_lock(&attaching);
    int result = attach(vm, options);
    pthread_mutex_unlock(&attaching);
    return result;
}

/* The library is linked so that it is never unmapped: its threads may outlive this call. */
EXPORT void Agent_OnUnload(Interface vm) {
    (void)vm;
    sampler_stop();
    channel_stop();
}
