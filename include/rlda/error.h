/* How librlda reports failure. */
#ifndef RLDA_ERROR_H
#define RLDA_ERROR_H

#define RLDA_API __attribute__((visibility("default")))

typedef enum {
    RLDA_OK = 0,
    RLDA_MALFORMED,    /* the input breaks its syntax */
    RLDA_UNUSABLE,     /* well formed, but nothing can be done with it */
    RLDA_TOO_LARGE,    /* past a stated limit */
    RLDA_NOT_FOUND,    /* names something that does not exist */
    RLDA_CONFLICT,     /* not possible in the present state, such as with one subject */
    RLDA_CANCELLED,    /* the caller asked to stop */
    RLDA_NO_MEMORY,    /* the system or the memory budget refused */
    RLDA_UNAVAILABLE,  /* worth trying again later */
    RLDA_DISK_FULL,    /* no space or quota left */
    RLDA_DAMAGED,      /* stored data fails its checks */
    RLDA_NEWER_FORMAT, /* stored data comes from a later release */
    RLDA_SYSTEM        /* any other failure of the system or a library */
} rlda_status;

/* Filled only when a call fails. Every function accepts NULL for it. */
typedef struct {
    rlda_status status;
    char code[40];     /* stable, for programs: "dimension_mismatch" */
    char message[984]; /* for people: the place, the cause and the cure */
} rlda_error;

#endif
