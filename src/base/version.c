#include "rlda/rlda.h"

const char *rlda_version(void) {
    return RLDA_VERSION;
}
