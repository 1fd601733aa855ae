#include "unit.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/parallel.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TASKS = 1000 };

static void a_durable_write_replaces_the_file_privately(void **state) {
    (void)state;
    char root[] = "/tmp/rlda-test-XXXXXX";
    assert_non_null(mkdtemp(root));
    char folder[64];
    char path[80];
    snprintf(folder, sizeof folder, "%s/inner", root);
    snprintf(path, sizeof path, "%s/file", folder);
    assert_int_equal(file_write_durably(path, "x", 1, NULL), RLDA_NOT_FOUND);
    assert_int_equal(file_make_directory(folder, NULL), RLDA_OK);
    assert_int_equal(file_write_durably(path, "a longer one", 12, NULL), RLDA_OK);
    assert_int_equal(file_write_durably(path, "new", 3, NULL), RLDA_OK);

    buffer content = {0};
    assert_int_equal(file_read(path, &content, NULL), RLDA_OK);
    assert_string_equal(content.data, "new");
    buffer_free(&content);
    struct stat facts;
    assert_int_equal(stat(path, &facts), 0);
    assert_int_equal(facts.st_mode & 0777, 0600);

    assert_int_equal(unlink(path), 0);
    assert_int_equal(rmdir(folder), 0); /* so nothing partial was left */
    assert_int_equal(rmdir(root), 0);
}

/* Test case 2 of RFC 4231. */
static void a_keyed_digest_is_hmac_and_can_be_reused(void **state) {
    (void)state;
    digest *hash = digest_create_keyed("Jefe", 4);
    for (int round = 0; round < 2; round++) {
        unsigned char result[DIGEST_SIZE];
        char text[2 * DIGEST_SIZE + 1];
        digest_add(hash, "what do ya want ", 16);
        digest_add(hash, "for nothing?", 12);
        assert_true(digest_finish(hash, result));
        digest_hex(result, sizeof result, text);
        assert_string_equal(text,
                            "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
    }
    digest_destroy(hash);
}

typedef struct {
    atomic_int runs[TASKS];
    atomic_int occupants[PARALLEL_MAX_THREADS];
    atomic_int faults;
} tally;

static void count_run(void *context, size_t index, size_t worker) {
    tally *counts = context;
    counts->faults += worker >= parallel_threads() || counts->occupants[worker]++ != 0;
    counts->runs[index]++;
    counts->occupants[worker]--;
}

static void each_task_runs_once_on_a_worker_of_its_own(void **state) {
    (void)state;
    static tally counts;
    parallel_set_threads(4);
    parallel_for(TASKS, count_run, &counts);
    for (size_t i = 0; i < TASKS; i++) {
        assert_int_equal(counts.runs[i], 1);
    }
    assert_int_equal(counts.faults, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_durable_write_replaces_the_file_privately),
        cmocka_unit_test(a_keyed_digest_is_hmac_and_can_be_reused),
        cmocka_unit_test(each_task_runs_once_on_a_worker_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
