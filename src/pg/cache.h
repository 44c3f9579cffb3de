/* Decoded models, kept for the connection. */
#pragma once

#include "pg/classes.h"

#include "lib/ilist.h"

#include "analyze/roster.h"
#include "pg/registry.h"

/* Roles are kept apart, since a digest can be forged. */
typedef struct ModelKey {
    Digest digest;
    const void *kernels;
    uint64 role;
} ModelKey;

typedef struct CachedModel {
    ModelKey key;
    uint64 serial; /* never reused, unlike its address */
    Arena *arena;
    Predictor *predictor;
    ClassIndex classes;
    Roster roster;
    int n_users;
    dlist_node by_last_use;
} CachedModel;

/* A value as it arrived, known without reading all of it. */
typedef struct Sighting {
    uint64 site, place, size;
    Digest start;
} Sighting;

/* One call in a query. The model that it last used is not evicted while it lives. */
typedef struct ModelSite {
    uint64 serial;
    bool gets_fresh_copies, takes_name;
    Viewpoint viewpoint;
    Sighting last;
    CachedModel *model;
    MemoryContextCallback on_reset;
} ModelSite;

/*
 * The site must live in the call's fn_mcxt. The model is its first argument: a bytea, or the name
 * of a registered model if the function declares it as text.
 */
void model_site_init(ModelSite *site, FunctionCallInfo call);
CachedModel *model_site_get(ModelSite *site, FunctionCallInfo call);

/* For a function that keeps nothing else between calls. */
CachedModel *model_of_call(FunctionCallInfo call);

/* For verified bytes that only the caller will use. It lasts as long as the arena. */
CachedModel model_uncached(Arena *arena, const char *bytes, size_t length);
