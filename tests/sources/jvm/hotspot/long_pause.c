/* A JVMTI agent that holds a collection at its safepoint for as long as FOLDER/hold exists. */
#include <fcntl.h>
#include <jvmti.h>
#include <stdio.h>
#include <unistd.h>

static char hold[4096], held[4096];

static void JNICALL collection_starts(jvmtiEnv *jvmti) {
    if (access(hold, F_OK) != 0) return;
    close(creat(held, 0600));
    while (access(hold, F_OK) == 0) usleep(10000);
    unlink(held);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *folder, void *reserved) {
    jvmtiEnv *jvmti;
    jvmtiCapabilities wanted = {.can_generate_garbage_collection_events = 1};
    jvmtiEventCallbacks callbacks = {.GarbageCollectionStart = collection_starts};
    snprintf(hold, sizeof hold, "%s/hold", folder);
    snprintf(held, sizeof held, "%s/held", folder);
    return (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0) || (*jvmti)->AddCapabilities(jvmti, &wanted) ||
           (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) ||
           (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_GARBAGE_COLLECTION_START, NULL);
}
