#ifndef TESTS_FOLDERS_H
#define TESTS_FOLDERS_H

#include <ftw.h>
#include <stdbool.h>
#include <stdio.h>

static inline int folder_remove_entry(const char *path, const struct stat *facts, int kind,
                                      struct FTW *place) {
    (void)facts;
    (void)kind;
    (void)place;
    return remove(path);
}

/* With all that is in it. */
static inline bool folder_remove(const char *path) {
    return nftw(path, folder_remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0;
}

#endif
