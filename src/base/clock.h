#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

enum { CLOCK_TEXT_SIZE = 32 };

/* Seconds on a clock that never steps, for durations and deadlines. */
double clock_seconds(void);

/* Milliseconds since 1970. */
int64_t clock_now(void);

/* As RFC 3339 in UTC: 2027-01-04T05:50:53.120Z. */
void clock_format(int64_t milliseconds, char text[CLOCK_TEXT_SIZE]);

/* Sleeps, unless `seconds` is zero or less. A signal may cut it short. */
void clock_pause(double seconds);

/* Prepares a condition variable for clock_wait. */
void clock_condition_init(pthread_cond_t *condition);

/* Waits as pthread_cond_wait does, but returns false once clock_seconds passes the deadline. */
bool clock_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, double deadline);

#endif
