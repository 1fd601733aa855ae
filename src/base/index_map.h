/* Finds a position in the caller's arrays by a 64-bit number. Start from {0}. A slot takes 12
 * bytes, where a general hash table's entry takes over 60, which tells at a million subjects. */
#ifndef BASE_INDEX_MAP_H
#define BASE_INDEX_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define INDEX_MAP_ABSENT UINT32_MAX

typedef struct {
    int64_t *keys;
    uint32_t *positions;
    size_t slots;
    size_t count;
} index_map;

uint32_t index_map_get(const index_map *map, int64_t key);
/* Adds or overwrites. Only adding can fail, for want of memory. */
bool index_map_put(index_map *map, int64_t key, uint32_t position);
void index_map_remove(index_map *map, int64_t key);
void index_map_free(index_map *map);

#endif
