# shellcheck shell=bash
# Servers, connections and checks for the tests in this folder. A test ends at its first failure.
# Each server is reached only through a socket in its own data folder.

: "${installation:?}"
scratch=
patience_seconds=60
declare -A session_input session_output

PATH=$installation/bin:$("$PG_CONFIG" --bindir):$PATH
for variable in ${!PG@}; do
    [[ $variable == PG_CONFIG ]] || unset "$variable"
done
export PGUSER=postgres PGDATABASE=postgres PGPORT=5432

# Servers

# host SERVER: its data folder, which is also its address.
host() {
    echo "$scratch/servers/$1"
}

make_template() {
    ((EUID != 0)) || chown nobody "$scratch"
    as_owner mkdir "$scratch/servers"
    as_owner initdb -D "$scratch/template" -U postgres -A trust -E UTF8 --no-locale --no-sync \
        >/dev/null
    cat >>"$scratch/template/postgresql.conf" <<EOF
include_if_exists = '$installation/data/postgresql.conf'
listen_addresses = ''
shared_buffers = 32MB
fsync = off
client_min_messages = error
EOF
}

start() {
    as_owner pg_ctl start -s -D "$(host "$1")" -l "$(host "$1")/server.log" -o "-k $(host "$1")" \
        </dev/null || die "$1 did not start: $(tail "$(host "$1")/server.log")"
}

stop() {
    as_owner pg_ctl stop -s -D "$(host "$1")" -m "${2:-fast}"
}

# new_server SERVER [SETTING...]
new_server() {
    as_owner cp -a "$scratch/template" "$(host "$1")"
    printf '%s\n' "${@:2}" >>"$(host "$1")/postgresql.conf"
    start "$1"
}

# new_standby SERVER PRIMARY
new_standby() {
    as_owner pg_basebackup -h "$(host "$2")" -D "$(host "$1")" -R --checkpoint=fast --no-sync
    rm "$(host "$1")"/{server.log,.s.PGSQL.5432.lock}
    start "$1"
}

# catch_up STANDBY PRIMARY
catch_up() {
    await "$1" "SELECT pg_last_wal_replay_lsn() >= '$(sql "$2" 'SELECT pg_current_wal_lsn()')'"
}

# No process of the server gets a chance to tidy up, or to notice that another has gone.
kill_server() {
    local postmaster children
    postmaster=$(head -1 "$(host "$1")/postmaster.pid")
    kill -STOP "$postmaster"
    mapfile -t children < <(pgrep -P "$postmaster")
    kill -KILL "$postmaster" "${children[@]}"
    # They can linger as zombies, which these files would take for a running server.
    rm "$(host "$1")"/{postmaster.pid,.s.PGSQL.5432.lock}
    eventually have_ended "$postmaster" "${children[@]}"
}

have_ended() {
    ! ps -o stat= -p "$*" | grep -v '^Z' >/dev/null
}

remove_servers() {
    local folder
    for folder in "$scratch"/servers/*/; do
        [[ ! -e $folder/postmaster.pid ]] || stop "$(basename "$folder")" immediate || true
        rm -rf "$folder"
    done
}

# has_extension NAME: can the servers load it?
has_extension() {
    [[ -e $installation/root$("$PG_CONFIG" --sharedir)/extension/$1.control ]]
}

# Connections

# client SERVER [OPTION...]
client() {
    psql -XqAt -h "$(host "$1")" "${@:2}"
}

# sql SERVER [STATEMENTS]: run them, or else the standard input, on a new connection.
sql() {
    if (($# > 1)); then sql "$1" <<<"$2"; else client "$1" -v ON_ERROR_STOP=1; fi
}

# connect SESSION SERVER: a connection that lasts until the test ends.
connect() {
    local pipe input output
    pipe=$(mktemp -d "$scratch/session.XXXXXX")
    mkfifo "$pipe/in" "$pipe/out"
    PGAPPNAME=$1 client "$2" <"$pipe/in" >"$pipe/out" 2>&1 &
    exec {input}>"$pipe/in" {output}<"$pipe/out"
    session_input[$1]=$input session_output[$1]=$output
}

# send SESSION STATEMENTS: start them, and do not wait.
send() {
    printf '%s;\n\\echo end of answer\n' "$2" >&"${session_input[$1]}"
}

# receive SESSION: print the answer to what was sent, errors included.
receive() {
    local line
    while read -r -t "$patience_seconds" -u "${session_output[$1]}" line; do
        [[ $line != 'end of answer' ]] || return 0
        echo "$line"
    done
    die "no answer in session $1"
}

ask() {
    send "$@"
    receive "$1"
}

# tell SESSION STATEMENTS: they must succeed.
tell() {
    local answer
    answer=$(ask "$@")
    [[ $answer != *ERROR:* ]] || die "$answer"
}

eventually() {
    local deadline=$((SECONDS + patience_seconds))
    until "$@"; do
        ((SECONDS < deadline)) || die "gave up waiting for: $*"
        sleep 0.05
    done
}

holds() {
    [[ $(sql "$1" "$2") == t ]]
}

# await SERVER QUERY: until it is true.
await() {
    eventually holds "$@"
}

# await_lock SERVER SESSION: until the session waits for a lock.
await_lock() {
    await "$1" "SELECT wait_event_type = 'Lock' FROM pg_stat_activity WHERE application_name = '$2'"
}

# page_sql FILE [HEADING]: the SQL blocks of a page, or of one section of it.
page_sql() {
    awk -v heading="${2-}" '
        /^```/ { fence = fence ? "" : $0; next }
        !fence && /^#+ / { section = $0; sub(/^#+ /, "", section) }
        fence == "```sql" && (heading == "" || section == heading) { print; found = 1 }
        END { if (!found) print "The page has no such SQL;" }' "$1"
}

# Checks

# check CLAIM EXPECTED ACTUAL
check() {
    [[ -n $2 && $2 == "$3" ]] || die "not ok: $1"$'\n'"  expected: $2"$'\n'"       got: $3"
    echo "ok: $1"
}

# check_error CLAIM TEXT SERVER STATEMENTS: they fail, and the error holds the text.
check_error() {
    local answer
    if answer=$(sql "$3" "$4" 2>&1) || [[ $answer != *"$2"* ]]; then
        check "$1" "an error with: $2" "$answer"
    fi
    echo "ok: $1"
}

skip() {
    echo "SKIPPED: $*"
    exit 0
}
