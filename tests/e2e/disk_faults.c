/* Preloaded by test_faults.py. It fails the daemon's calls that change the disk, as told through a
 * file that both map, which $DISK_FAULTS names. It lists syncs and renames in $DISK_TRACE, if set.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NOT_PAGED = -1, MIDDLE_OF_RUN = 3 };

typedef struct {
    atomic_int error; /* 0 lets everything through */
    atomic_int steps; /* counted while it is not */
    atomic_int first; /* the steps from this one... */
    atomic_int last;  /* ...to this one fail */
} orders;

static orders *told;

__attribute__((constructor)) static void map_orders(void) {
    const char *path = getenv("DISK_FAULTS");
    int descriptor = path == NULL ? -1 : open(path, O_RDWR | O_CLOEXEC);
    told = mmap(NULL, sizeof *told, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (told == MAP_FAILED) {
        abort();
    }
    close(descriptor);
}

/* Each call is a step, but a run of page writes to one file is two: its start and its middle. */
static bool begins_step(int paged_descriptor) {
    static _Thread_local int previous = NOT_PAGED;
    static _Thread_local int run;
    run = paged_descriptor != NOT_PAGED && paged_descriptor == previous ? run + 1 : 0;
    previous = paged_descriptor;
    return run == 0 || run == MIDDLE_OF_RUN;
}

static bool fails(int paged_descriptor) {
    bool begins = begins_step(paged_descriptor);
    int error = told == NULL ? 0 : told->error;
    if (error == 0) {
        return false;
    }
    int step = begins ? told->steps++ : told->steps - 1;
    if (step < told->first || step > told->last) {
        return false;
    }
    errno = error;
    return true;
}

/* The log, pipes and sockets are spared. */
static bool is_on_disk(int descriptor) {
    struct stat facts;
    return descriptor > STDERR_FILENO && fstat(descriptor, &facts) == 0 &&
           (S_ISREG(facts.st_mode) || S_ISDIR(facts.st_mode));
}

static bool fails_on(int descriptor) {
    return is_on_disk(descriptor) && fails(NOT_PAGED);
}

static void trace(const char *call, const char *path) {
    const char *name = getenv("DISK_TRACE");
    FILE *list = name == NULL ? NULL : fopen(name, "ae");
    if (list != NULL) {
        fprintf(list, "%s %s\n", call, path);
        fclose(list);
    }
}

static void trace_sync(int descriptor) {
    char link[32];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (readlink(link, path, sizeof path - 1) > 0) {
        trace("sync", path);
    }
}

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved

ssize_t write(int descriptor, const void *bytes, size_t size) {
    return fails_on(descriptor) ? -1 : REAL(write)(descriptor, bytes, size);
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset) {
    return is_on_disk(descriptor) && fails(descriptor)
               ? -1
               : REAL(pwrite64)(descriptor, bytes, size, offset);
}

int ftruncate64(int descriptor, off64_t size) {
    return fails_on(descriptor) ? -1 : REAL(ftruncate64)(descriptor, size);
}

int fsync(int descriptor) {
    trace_sync(descriptor);
    return fails_on(descriptor) ? -1 : REAL(fsync)(descriptor);
}

int fdatasync(int descriptor) {
    trace_sync(descriptor);
    return fails_on(descriptor) ? -1 : REAL(fdatasync)(descriptor);
}

int rename(const char *from, const char *to) {
    trace("rename", to);
    return fails(NOT_PAGED) ? -1 : REAL(rename)(from, to);
}

int mkdir(const char *path, mode_t mode) {
    return fails(NOT_PAGED) ? -1 : REAL(mkdir)(path, mode);
}

int unlinkat(int directory, const char *name, int flags) {
    return fails(NOT_PAGED) ? -1 : REAL(unlinkat)(directory, name, flags);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
