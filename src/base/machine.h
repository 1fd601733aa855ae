/* What this process may use, allowing for its cgroup. */
#ifndef BASE_MACHINE_H
#define BASE_MACHINE_H

#include <stddef.h>

size_t machine_cores(void);
size_t machine_memory(void);

/* The bytes of this process that are in memory now. */
size_t machine_resident_memory(void);

#endif
