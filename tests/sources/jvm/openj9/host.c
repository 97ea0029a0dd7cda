/* As much of a VM as the agent calls. Like OpenJ9, it hands out memory that must be given back. */

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "vm.h"

int with_extensions = 1, blocks, environments, subscriptions, samples;
static int (*subscriber)(Interface, const char *, int64_t, void *);
static Slot vm_table[8], jni_table[229], ti_table[127];
static const Slot *const the_vm = vm_table, *const the_jni = jni_table, *const the_ti = ti_table;

static void *allocate(const void *from, size_t size) { return blocks++, memcpy(malloc(size), from, size); }
static char *text(const char *from) { return allocate(from, strlen(from) + 1); }
static int deallocate(Interface ti, void *memory) { return blocks -= memory != NULL, free(memory), 0; }
static int dispose(Interface ti) { return environments--, 0; }
static void *something(void) { return &blocks; }
static int64_t max_memory(void) { return 96 << 20; }
static uint8_t no_exception(void) { return 0; }

static int get_env(Interface vm, Interface *env, int32_t version) {
    environments += version == JVMTI_1_0;
    *env = version == JVMTI_1_0 ? &the_ti : &the_jni;
    return 0;
}

static int subscribe(Interface ti, ...) {
    va_list rest;
    va_start(rest, ti);
    char *description = va_arg(rest, char *);
    subscriber = va_arg(rest, void *);
    if (!description || !va_arg(rest, void *)) abort();
    va_arg(rest, void *);
    *va_arg(rest, void **) = &subscriptions;
    return subscriptions++, 0;
}

static int categories(Interface ti, ...) {
    va_list rest;
    va_start(rest, ti);
    if (va_arg(rest, int32_t) != 1 || va_arg(rest, int32_t) < 4) abort();
    Category *rows = va_arg(rest, Category *);
    rows[0] = (Category){"JRE", 0, 700, 0, 7};
    rows[1] = (Category){"VM", 200, 700, 2, 7, .parent = rows};
    rows[2] = (Category){"Java Heap", 500, 500, 5, 5, .parent = rows + 1};
    rows[3] = (Category){"Unused", .parent = rows};
    *va_arg(rest, int32_t *) = 4;
    return samples++, 0;
}

static int extensions(Interface ti, int32_t *count, Extension **list) {
    const char *second = with_extensions ? "com.ibm.RegisterVerboseGCSubscriber" : "com.example.Other";
    Extension all[] = {
        {categories, text("com.ibm.GetMemoryCategories"), text(""), 1, NULL, 1, allocate(&blocks, sizeof blocks)},
        {subscribe, text(second), text("")},
    };
    all[0].parameters = allocate(&(Parameter){text("version")}, sizeof(Parameter));
    *count = 2;
    *list = allocate(all, sizeof all);
    return 0;
}

Interface create_vm(void) {
    vm_table[6] = (Slot)get_env;
    ti_table[46] = (Slot)deallocate, ti_table[123] = (Slot)extensions, ti_table[126] = (Slot)dispose;
    jni_table[6] = jni_table[33] = jni_table[113] = jni_table[114] = (Slot)something;
    jni_table[52] = (Slot)max_memory, jni_table[228] = (Slot)no_exception;
    return &the_vm;
}

int report(const char *record) { return subscriber ? subscriber(&the_ti, record, strlen(record), NULL) : 0; }
