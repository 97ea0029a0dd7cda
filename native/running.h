/* Samples the stacks of the threads that are running. */

#pragma once

#include "vm.h"

enum { MAX_DEPTH = 64 }; /* As in a flight recording. */

/*
 * Finds the threads that have used CPU since the last call, and sends their names. It leaves local references to
 * them, which must stay valid while running_sample is called.
 */
void running_find(Interface jni, Interface ti, ExtensionFunction get_native_id);

/* Sends the stacks of a few of those threads that are running now. */
void running_sample(Interface jni, Interface ti);

/* Call it in every pause, before classes are unloaded. */
void running_note_collection(void);
