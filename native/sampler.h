/* Samples allocations and running threads for one viewer at a time. */

#pragma once

#include "vm.h"

typedef struct {
    ExtensionFunction set_trace, subscribe, unsubscribe, get_native_id;
} SamplerFunctions;

/*
 * Starts the sampler's thread, and returns one of channel.h's results. The options are, with colons between them:
 * the most seconds to sample for, the numbers of j9mm's two tracepoints for sampled allocations or 0 and 0,
 * the trace's stack depth to put back, and the viewer's directory.
 */
int sampler_start(Interface vm, Interface ti, const SamplerFunctions *functions, const char *options);

/* The VM is ending. Waits briefly until the sampler no longer calls it. */
void sampler_stop(void);
