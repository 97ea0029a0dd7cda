/*
 * A portable heap dump carries the hash of each object that has been asked for one. So this asks for the hash
 * of each static field's value, and writes a line for the field: the hash, the signatures of the field's class
 * and of the value's class, and the field's name, with tabs between them.
 *
 * It runs on the attach thread, as ordinary JNI code does. It stops no thread, runs no Java code, and
 * initialises no class.
 */

#define _GNU_SOURCE
#include "statics.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { INITIALIZED = 4, STATIC = 8, SPARE_REFERENCES = 16 };

static void write_value(FILE *file, Interface jni, Interface ti, void *value, const char *owner, const char *name) {
    int32_t hash;
    char *type;
    void *class = GetObjectClass(jni, value);
    if (!class) return;
    if (!GetObjectHashCode(ti, value, &hash) && !GetClassSignature(ti, class, &type, NULL)) {
        fprintf(file, "%u\t%s\t%s\t%s\n", (unsigned)hash, owner, type, name);
        Deallocate(ti, type);
    }
    DeleteLocalRef(jni, class);
}

static void write_field(FILE *file, Interface jni, Interface ti, void *class, const char *owner, void *field) {
    int32_t modifiers;
    char *name, *type;
    if (GetFieldModifiers(ti, class, field, &modifiers) || !(modifiers & STATIC)) return;
    if (GetFieldName(ti, class, field, &name, &type, NULL)) return;
    void *value = *type == 'L' || *type == '[' ? GetStaticObjectField(jni, class, field) : NULL;
    if (value) {
        write_value(file, jni, ti, value, owner, name);
        DeleteLocalRef(jni, value);
    }
    Deallocate(ti, name);
    Deallocate(ti, type);
}

static void write_class(FILE *file, Interface jni, Interface ti, void *class) {
    int32_t status, count;
    char *owner;
    void **fields;
    if (GetClassStatus(ti, class, &status) || !(status & INITIALIZED)) return;
    if (GetClassSignature(ti, class, &owner, NULL)) return;
    if (!GetClassFields(ti, class, &count, &fields)) {
        for (int32_t i = 0; i < count; i++) write_field(file, jni, ti, class, owner, fields[i]);
        Deallocate(ti, fields);
    }
    Deallocate(ti, owner);
}

static FILE *create(const char *directory) {
    int folder = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return NULL;
    int descriptor = openat(folder, "statics", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    close(folder);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!file && descriptor >= 0) close(descriptor);
    return file;
}

int write_statics(Interface vm, Interface ti, const char *directory) {
    Interface jni;
    int32_t count;
    void **classes;
    FILE *file = GetEnv(vm, &jni, JNI_1_2) ? NULL : create(directory);
    if (!file) return -1;
    /* The frame releases the references to the classes, which would keep them from being unloaded. */
    int failed = PushLocalFrame(jni, SPARE_REFERENCES);
    if (failed) {
        ExceptionClear(jni);
    } else {
        if (!(failed = GetLoadedClasses(ti, &count, &classes))) {
            /* Otherwise -Xcheck:jni warns of so many references. */
            if (EnsureLocalCapacity(jni, count + SPARE_REFERENCES)) ExceptionClear(jni);
            for (int32_t i = 0; i < count; i++) write_class(file, jni, ti, classes[i]);
            Deallocate(ti, classes);
        }
        PopLocalFrame(jni, NULL);
    }
    return fclose(file) || failed;
}
