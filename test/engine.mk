# The programs that test the engine without a server. They link the extension's own objects, or,
# given SANITIZER=address, thread or fuzzer, objects that clang instruments. Given CROSS=aarch64
# and CROSS_ROOT, a folder of its libraries, clang builds them for that, to run under qemu.

# The check of pointer overflow objects to NULL + 0, which is how a loop over an empty array starts.
SANITIZE_address = -fsanitize=address,undefined -fno-sanitize=pointer-overflow -DEXACT_BLOCKS
SANITIZE_thread = -fsanitize=thread
SANITIZE_fuzzer = $(SANITIZE_address) -fsanitize=fuzzer-no-link

TEST_BUILD = build/$(or $(SANITIZER),$(CROSS),plain)

ifdef SANITIZER
TEST_CC = clang-22 -g -O1 -fno-omit-frame-pointer -fno-sanitize-recover=all $(SANITIZE_$(SANITIZER)) \
	$(filter-out -O3,$(PG_CFLAGS)) $(INSTRUCTIONS)
TESTED_OBJS = $(addprefix $(TEST_BUILD)/,$(ENGINE_OBJS))
else ifdef CROSS
TEST_CC = clang-22 --target=$(CROSS)-linux-gnu $(PG_CFLAGS) -isystem $(CROSS_ROOT)/usr/include
TEST_LIBS = -L$(CROSS_ROOT)/usr/lib/$(CROSS)-linux-gnu
TESTED_OBJS = $(addprefix $(TEST_BUILD)/,$(ENGINE_OBJS))
EMULATOR = qemu-$(CROSS)
else
TEST_CC = $(CC) $(CFLAGS) -O1
TEST_LIBS = $(LDFLAGS)
TESTED_OBJS = $(ENGINE_OBJS)
endif

UNIT_TESTS = $(patsubst test/unit/%.c,%,$(wildcard test/unit/test_*.c))
SAMPLE_OBJS = $(addprefix $(TEST_BUILD)/test/unit/,sample.o recipes.o)

.PHONY: unit
.PRECIOUS: $(TEST_BUILD)/%.o $(TEST_BUILD)/test_%

$(TEST_BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(TEST_CC) -D_GNU_SOURCE -Isrc -Itest -c -o $@ $<

$(TEST_BUILD)/test_%: $(addprefix $(TEST_BUILD)/test/unit/,test_%.o support.o) $(SAMPLE_OBJS) $(TESTED_OBJS)
	$(TEST_CC) -o $@ $^ $(WRAPS) $(TEST_LIBS) -lcmocka $(ENGINE_LIBS)

$(TEST_BUILD)/test_faults: WRAPS = -Wl,--wrap=calloc,--wrap=realloc,--wrap=pthread_create

$(TEST_BUILD)/fuzz_%: $(TEST_BUILD)/test/fuzz/%.o $(SAMPLE_OBJS) $(TESTED_OBJS)
	$(TEST_CC) -fsanitize=fuzzer -o $@ $^ $(ENGINE_LIBS)

$(TEST_BUILD)/write_seeds: $(TEST_BUILD)/test/fuzz/write_seeds.o $(SAMPLE_OBJS) $(TESTED_OBJS)
	$(TEST_CC) -o $@ $^ $(TEST_LIBS) $(ENGINE_LIBS)

# "make run-test_base" runs one.
run-%: $(TEST_BUILD)/%
	@$(EMULATOR) $<

unit: $(addprefix run-,$(UNIT_TESTS))

-include $(shell find $(TEST_BUILD) -name '*.d' 2>/dev/null)
