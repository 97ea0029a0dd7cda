/* Names the static fields for a portable heap dump, which has none. */

#include "vm.h"

/* Writes the file "statics" in that directory. Returns 0 if it is whole. */
int write_statics(Interface vm, Interface ti, const char *directory);
