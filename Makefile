PG_CONFIG ?= pg_config
EXTENSION_VERSION := $(shell cut -sd "'" -f2 ensemble.control | grep -m1 '^[0-9]')

# These install whatever they need, so they must work before PostgreSQL is there.
SETUP_GOALS = demo test bench lint sanitize fuzz dist
.PHONY: $(SETUP_GOALS)

ifneq ($(filter-out $(SETUP_GOALS),$(or $(MAKECMDGOALS),all)),)

EXTENSION = ensemble
MODULE_big = ensemble
DATA_built = sql/ensemble--$(EXTENSION_VERSION).sql
DATA = $(wildcard sql/ensemble--*--*.sql)
REGRESS = $(sort $(basename $(notdir $(wildcard expected/*.out))))
REGRESS_OPTS = --load-extension=ensemble --encoding=UTF8 --no-locale

SOURCES = $(sort $(wildcard src/*/*.c src/*/*/*.c))
OBJS = $(SOURCES:.c=.o)
ENGINE_OBJS = $(filter-out src/pg/%,$(OBJS))
ENGINE_LIBS = -lutf8proc -lm -pthread

# No contraction and no fast math: every instruction set must round alike.
PG_CFLAGS = -std=gnu23 -O3 -pthread -fvisibility=hidden -ffp-contract=off -fno-math-errno \
	-fno-trapping-math -MMD -Wextra -Wno-declaration-after-statement -Wno-unused-parameter \
	-Wno-missing-field-initializers -Wno-sign-compare $(if $(WERROR),-Werror) $(COPT)
PG_CPPFLAGS = -Isrc
SHLIB_LINK = $(ENGINE_LIBS)
EXTRA_CLEAN = build $(OBJS:.o=.d)

# Bitcode for JIT would be built without the flags above.
override with_llvm = no

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

ifneq ($(findstring x86_64,$(shell $(CC) -dumpmachine)),)
%/avx2.o: INSTRUCTIONS = -mavx2 -mfma -mbmi2
%/avx512.o: INSTRUCTIONS = -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi -mfma -mbmi2
endif
src/kernel/%.o: override CFLAGS += $(INSTRUCTIONS)

-include $(OBJS:.o=.d)

$(DATA_built): $(sort $(wildcard sql/install/*.sql))
	cat $^ >$@

include test/engine.mk

endif

export PG_CONFIG

demo:
	@test/scripts/demo

test:
	@test/scripts/run-tests

bench:
	@BENCH_DATA='$(if $(filter command line,$(origin DATA)),$(DATA))' test/scripts/bench

lint:
	@test/scripts/lint

sanitize:
	@test/scripts/sanitize

fuzz:
	@test/scripts/fuzz

dist:
	git archive --prefix=ensemble-$(EXTENSION_VERSION)/ -o ensemble-$(EXTENSION_VERSION).zip HEAD
