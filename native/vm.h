/* The little of JNI, JVMTI and OpenJ9's extensions that the agent uses, so that it builds without a JDK. */

#pragma once

#include <stdint.h>

/* A JavaVM, a JNIEnv and a jvmtiEnv each point to a pointer to a table of functions. */
typedef void (*Slot)(void);
typedef const Slot *const *Interface;

#define FUNCTION(interface, index, result, ...) ((result(*)(Interface, __VA_ARGS__))(*(interface))[index])
#define FUNCTION0(interface, index, result) ((result(*)(Interface))(*(interface))[index])

#define JNI_1_2 0x00010002
#define JVMTI_1_0 0x30010000

#define DetachCurrentThread(vm) FUNCTION0(vm, 5, int32_t)(vm)
#define GetEnv(vm, ...) FUNCTION(vm, 6, int32_t, Interface *, int32_t)(vm, __VA_ARGS__)
#define AttachCurrentThreadAsDaemon(vm, ...) FUNCTION(vm, 7, int32_t, Interface *, AttachArguments *)(vm, __VA_ARGS__)

#define FindClass(jni, ...) FUNCTION(jni, 6, void *, const char *)(jni, __VA_ARGS__)
#define ExceptionClear(jni) FUNCTION0(jni, 17, void)(jni)
#define PushLocalFrame(jni, capacity) FUNCTION(jni, 19, int32_t, int32_t)(jni, capacity)
#define PopLocalFrame(jni, result) FUNCTION(jni, 20, void *, void *)(jni, result)
#define DeleteLocalRef(jni, object) FUNCTION(jni, 23, void, void *)(jni, object)
#define EnsureLocalCapacity(jni, capacity) FUNCTION(jni, 26, int32_t, int32_t)(jni, capacity)
#define GetObjectClass(jni, object) FUNCTION(jni, 31, void *, void *)(jni, object)
#define GetMethodID(jni, ...) FUNCTION(jni, 33, void *, void *, const char *, const char *)(jni, __VA_ARGS__)
#define CallLongMethod(jni, ...) FUNCTION(jni, 52, int64_t, void *, void *, ...)(jni, __VA_ARGS__)
#define GetStaticMethodID(jni, ...) FUNCTION(jni, 113, void *, void *, const char *, const char *)(jni, __VA_ARGS__)
#define CallStaticObjectMethod(jni, ...) FUNCTION(jni, 114, void *, void *, void *, ...)(jni, __VA_ARGS__)
#define GetStaticObjectField(jni, ...) FUNCTION(jni, 145, void *, void *, void *)(jni, __VA_ARGS__)
#define ExceptionCheck(jni) FUNCTION0(jni, 228, uint8_t)(jni)

/* The JVMTI specification numbers its functions from 1, so each index is one less. */
#define GetAllThreads(ti, ...) FUNCTION(ti, 3, int, int32_t *, void ***)(ti, __VA_ARGS__)
#define GetThreadInfo(ti, ...) FUNCTION(ti, 8, int, void *, ThreadInfo *)(ti, __VA_ARGS__)
#define Deallocate(ti, memory) FUNCTION(ti, 46, int, void *)(ti, memory)
#define GetClassSignature(ti, ...) FUNCTION(ti, 47, int, void *, char **, char **)(ti, __VA_ARGS__)
#define GetClassStatus(ti, ...) FUNCTION(ti, 48, int, void *, int32_t *)(ti, __VA_ARGS__)
#define GetSourceFileName(ti, ...) FUNCTION(ti, 49, int, void *, char **)(ti, __VA_ARGS__)
#define GetClassFields(ti, ...) FUNCTION(ti, 52, int, void *, int32_t *, void ***)(ti, __VA_ARGS__)
#define GetObjectHashCode(ti, ...) FUNCTION(ti, 57, int, void *, int32_t *)(ti, __VA_ARGS__)
#define GetFieldName(ti, ...) FUNCTION(ti, 59, int, void *, void *, char **, char **, char **)(ti, __VA_ARGS__)
#define GetFieldModifiers(ti, ...) FUNCTION(ti, 61, int, void *, void *, int32_t *)(ti, __VA_ARGS__)
#define GetMethodName(ti, ...) FUNCTION(ti, 63, int, void *, char **, char **, char **)(ti, __VA_ARGS__)
#define GetMethodDeclaringClass(ti, ...) FUNCTION(ti, 64, int, void *, void **)(ti, __VA_ARGS__)
#define GetLineNumberTable(ti, ...) FUNCTION(ti, 69, int, void *, int32_t *, LineStart **)(ti, __VA_ARGS__)
#define GetLoadedClasses(ti, ...) FUNCTION(ti, 77, int, int32_t *, void ***)(ti, __VA_ARGS__)
#define GetStackTrace(ti, ...) FUNCTION(ti, 103, int, void *, int32_t, int32_t, Frame *, int32_t *)(ti, __VA_ARGS__)
#define GetExtensionFunctions(ti, ...) FUNCTION(ti, 123, int, int32_t *, Extension **)(ti, __VA_ARGS__)
#define DisposeEnvironment(ti) FUNCTION0(ti, 126, int)(ti)
#define AddCapabilities(ti, wanted) FUNCTION(ti, 141, int, const Capabilities *)(ti, wanted)

typedef struct {
    int32_t version;
    const char *name;
    void *group;
} AttachArguments;

typedef struct {
    char *name;
    int32_t priority;
    uint8_t is_daemon;
    void *group;
    void *context_loader;
} ThreadInfo;

typedef struct {
    void *method;
    int64_t location; /* Negative in a native method. */
} Frame;

typedef struct {
    int64_t location;
    int32_t line;
} LineStart;

typedef struct {
    unsigned earlier : 11, source_file_names : 1, line_numbers : 1, later : 19;
    unsigned rest[3];
} Capabilities;

typedef int (*ExtensionFunction)(Interface ti, ...);

typedef struct {
    char *name;
    int kind;
    int base_type;
    uint8_t null_ok;
} Parameter;

typedef struct {
    ExtensionFunction function;
    char *id;
    char *description;
    int32_t parameter_count;
    Parameter *parameters;
    int32_t error_count;
    int *errors;
} Extension;

#define CATEGORIES_VERSION 1

typedef struct Category {
    const char *name;
    int64_t bytes_shallow;
    int64_t bytes_deep;
    int64_t allocations_shallow;
    int64_t allocations_deep;
    struct Category *first_child;
    struct Category *next_sibling;
    struct Category *parent;
} Category;
