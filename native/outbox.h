/* Lines of text that wait for the sampler's thread to send them. */

#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { LINE_BYTES = 32 << 10 };

/* From any thread. It only copies, and drops the line if there is no room. The text may hold any bytes. */
void outbox_add(char kind, long thread, const char *text, size_t length);

/* Sends all that was added. False if the viewer has left, or has not taken it within the time. */
bool outbox_send(int socket, int patience_ms);

/* Forgets what was not sent, and gives the memory back. Nothing may be adding or sending. */
void outbox_clear(void);
