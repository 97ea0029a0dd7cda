/* Carries verbose GC and memory categories from the VM to its viewers. */

#pragma once

#include <stddef.h>

#include "vm.h"

/* What Agent_OnAttach returns. The viewer has a message for each. */
enum {
    ATTACHED,
    NO_EXTENSIONS = 101,
    NOT_SUBSCRIBED,
    NO_CHANNEL,
    TOO_MANY_VIEWERS,
    NO_THREAD,
    NO_STATICS,
    ALREADY_SAMPLING,
    NO_SAMPLING,
};

/* Connects to the socket in a viewer's directory, and returns the descriptor or -1. */
int channel_connect(const char *directory);

/* Starts streaming to a connected socket, and owns it from here if the result is ATTACHED. */
int channel_open(int socket, int64_t max_heap_bytes, Interface ti, ExtensionFunction get_categories);

/* Runs inside the VM's pause. It only copies. */
void channel_copy(const char *text, size_t length);

/* Sends what the sockets take at once. The VM is never called again. */
void channel_stop(void);
