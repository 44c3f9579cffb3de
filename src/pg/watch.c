#include "pg/watch.h"

#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "utils/acl.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "base/progress.h"
#include "pg/arguments.h"

/* PostgreSQL keeps a command's progress for each backend, and its own views ignore this command. */
#define FIT_COMMAND ((ProgressCommandType)0x454E53)

enum { SHOWN_STAGE, SHOWN_PERCENT, SHOWN_SECONDS_LEFT, N_SHOWN };
enum { UNKNOWN = -1 };
enum { NOTICES_AUTO, NOTICES_ON, NOTICES_OFF };

static constexpr double SECONDS_BETWEEN_NOTICES = 2;

static const char *const stage_names[N_STAGES] = {
    [STAGE_READING] = "reading rows",        [STAGE_PREPARING] = "preparing features",
    [STAGE_TRAINING] = "training",           [STAGE_COMBINING] = "combining",
    [STAGE_VALIDATING] = "cross-validating",
};

static int notices;

void watch_define_setting(void)
{
    static const struct config_enum_entry choices[] = {
        {"auto", NOTICES_AUTO}, {"on", NOTICES_ON}, {"off", NOTICES_OFF}, {nullptr}};

    DefineCustomEnumVariable("ensemble.progress", "Whether a long fit reports its progress.",
                             "Auto reports to psql, but not under pg_regress.", &notices,
                             NOTICES_AUTO, choices, PGC_USERSET, 0, nullptr, nullptr, nullptr);
}

/* A fit inside COPY leaves the backend's one slot to that command. */
static void publish(Stage stage, int64 percent, int64 seconds_left)
{
    if (MyBEEntry && MyBEEntry->st_progress_command == PROGRESS_COMMAND_INVALID)
        pgstat_progress_start_command(FIT_COMMAND, InvalidOid);
    if (MyBEEntry && MyBEEntry->st_progress_command == FIT_COMMAND)
        pgstat_progress_update_multi_param(N_SHOWN,
                                           (int[]){SHOWN_STAGE, SHOWN_PERCENT, SHOWN_SECONDS_LEFT},
                                           (int64[]){stage, percent, seconds_left});
}

void watch_reading(void)
{
    publish(STAGE_READING, UNKNOWN, UNKNOWN);
}

Watch watch_start(void)
{
    double now = clock_seconds();

    progress_reset();
    return (Watch){now, now + SECONDS_BETWEEN_NOTICES};
}

void watch_update(Watch *watch)
{
    Stage stage = progress_stage();
    double now = clock_seconds(), elapsed = now - watch->started_at;
    double done = progress_fraction(&call_progress);
    int percent = (int)Min(100 * done, 99);
    int64 left = percent > 0 ? (int64)ceil(elapsed * (1 - done) / done) : UNKNOWN;

    if (stage == STAGE_NONE)
        return;
    publish(stage, percent, left);
    if (now < watch->next_notice || notices == NOTICES_OFF ||
        (notices == NOTICES_AUTO && strcmp(application_name, "psql") != 0))
        return;
    watch->next_notice = now + Max(SECONDS_BETWEEN_NOTICES, elapsed / 3);
    ereport(NOTICE, errmsg("%s: %d%%%s", stage_names[stage], percent,
                           left == UNKNOWN ? "" : FORMAT(", about %lld s left", (long long)left)));
}

void watch_end(void)
{
    if (MyBEEntry && MyBEEntry->st_progress_command == FIT_COMMAND)
        pgstat_progress_end_command();
}

/* As in PostgreSQL's own progress views, a role sees only the process of another's command. */
static void return_fit(FunctionCallInfo call, const PgBackendStatus *backend)
{
    const int64 *shown = backend->st_progress_param;
    bool is_visible = has_privs_of_role(GetUserId(), backend->st_userid) ||
                      has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS);
    Interval left = {.time = shown[SHOWN_SECONDS_LEFT] * USECS_PER_SEC};
    ResultRow row = {};

    row_add_int(&row, backend->st_procpid);
    row_add_text(&row, is_visible ? stage_names[shown[SHOWN_STAGE]] : nullptr);
    row_add(&row, Int32GetDatum(shown[SHOWN_PERCENT]),
            !is_visible || shown[SHOWN_PERCENT] == UNKNOWN);
    row_add(&row, IntervalPGetDatum(&left), !is_visible || shown[SHOWN_SECONDS_LEFT] == UNKNOWN);
    row_return(call, &row);
}

SQL_FUNCTION(ens_running_fits)
{
    InitMaterializedSRF(fcinfo, 0);
    for (int i = 1, count = pgstat_fetch_stat_numbackends(); i <= count; i++) {
        const PgBackendStatus *backend = &pgstat_get_local_beentry_by_index(i)->backendStatus;

        if (backend->st_progress_command == FIT_COMMAND)
            return_fit(fcinfo, backend);
    }
    return (Datum)0;
}
