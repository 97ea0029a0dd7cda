/* Reads the system's clocks. */

#pragma once

#include <stdint.h>
#include <time.h>

/* 0 if there is no such clock. */
static inline int64_t now_ns(clockid_t clock) {
    struct timespec now;
    return clock_gettime(clock, &now) ? 0 : (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline int64_t now_ms(clockid_t clock) { return now_ns(clock) / 1000000; }
