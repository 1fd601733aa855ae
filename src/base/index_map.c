/* Open addressing with linear probing, over a power of two of slots at most three quarters full. */
#include "base/index_map.h"

#include "base/memory.h"
#include "base/random.h"

#include <string.h>

static size_t home_of(const index_map *map, int64_t key) {
    return random_mix((uint64_t)key) & (map->slots - 1);
}

static size_t slot_of(const index_map *map, int64_t key) {
    size_t slot = home_of(map, key);
    while (map->positions[slot] != INDEX_MAP_ABSENT && map->keys[slot] != key) {
        slot = (slot + 1) & (map->slots - 1);
    }
    return slot;
}

uint32_t index_map_get(const index_map *map, int64_t key) {
    return map->slots == 0 ? INDEX_MAP_ABSENT : map->positions[slot_of(map, key)];
}

static void place(index_map *map, int64_t key, uint32_t position) {
    size_t slot = slot_of(map, key);
    map->count += map->positions[slot] == INDEX_MAP_ABSENT;
    map->keys[slot] = key;
    map->positions[slot] = position;
}

static bool grow(index_map *map) {
    index_map larger = {.slots = map->slots == 0 ? 16 : 2 * map->slots};
    larger.keys = memory_allocate(larger.slots, sizeof *larger.keys);
    larger.positions = memory_allocate(larger.slots, sizeof *larger.positions);
    if (larger.keys == NULL || larger.positions == NULL) {
        index_map_free(&larger);
        return false;
    }
    memset(larger.positions, 0xff, larger.slots * sizeof *larger.positions);
    for (size_t slot = 0; slot < map->slots; slot++) {
        if (map->positions[slot] != INDEX_MAP_ABSENT) {
            place(&larger, map->keys[slot], map->positions[slot]);
        }
    }
    index_map_free(map);
    *map = larger;
    return true;
}

bool index_map_put(index_map *map, int64_t key, uint32_t position) {
    if (4 * map->count >= 3 * map->slots && index_map_get(map, key) == INDEX_MAP_ABSENT &&
        !grow(map)) {
        return false;
    }
    place(map, key, position);
    return true;
}

void index_map_remove(index_map *map, int64_t key) {
    if (index_map_get(map, key) == INDEX_MAP_ABSENT) {
        return;
    }
    /* Later entries of the run move back into the gap, unless that is before their home. */
    size_t mask = map->slots - 1;
    size_t gap = slot_of(map, key);
    for (size_t slot = (gap + 1) & mask; map->positions[slot] != INDEX_MAP_ABSENT;
         slot = (slot + 1) & mask) {
        if (((slot - home_of(map, map->keys[slot])) & mask) >= ((slot - gap) & mask)) {
            map->keys[gap] = map->keys[slot];
            map->positions[gap] = map->positions[slot];
            gap = slot;
        }
    }
    map->positions[gap] = INDEX_MAP_ABSENT;
    map->count--;
}

void index_map_free(index_map *map) {
    memory_free(map->keys);
    memory_free(map->positions);
    *map = (index_map){0};
}
