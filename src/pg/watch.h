/* Shows how far a fit has got: to its client in NOTICEs, and to others in ens_progress. */
#pragma once

#include "pg/compat.h"

/* One run of the workers. */
typedef struct Watch {
    double started_at, next_notice;
} Watch;

void watch_define_setting(void);

void watch_reading(void);
Watch watch_start(void);
void watch_update(Watch *watch);

/* Ends either of the above. After an error, PostgreSQL does this itself. */
void watch_end(void);
