# `make` builds build/reprise. The other targets: demo, test, bench, lint, analyse, format, clean.

BUILD ?= build
ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
ifeq ($(wildcard arch/$(ARCH)/arch.mk),)
$(error Reprise has no support for $(ARCH) yet)
endif
include arch/$(ARCH)/arch.mk

MAKEFLAGS += --jobs=$(shell nproc) --no-print-directory
OBJCOPY ?= objcopy
OPTIMISE ?= -O2 -g
CFLAGS := -std=c11 -D_GNU_SOURCE $(OPTIMISE) -Wall -Wextra -Werror
LIBRARIES := libseccomp liblz4 libxxhash jansson libdw libelf
RUNTIME_IMAGE := $(BUILD)/runtime/runtime.bin
INCLUDES = -I. -Iarch/$(ARCH) -DRUNTIME_IMAGE='"$(RUNTIME_IMAGE)"' $(shell pkg-config --cflags $(LIBRARIES))
STRICT := -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
LDLIBS = $(shell pkg-config --libs $(LIBRARIES)) $(ARCH_LIBS) -pthread

RUNTIME_SOURCES := $(wildcard engine/runtime/*.c) arch/$(ARCH)/runtime.c
SOURCES := $(filter-out $(RUNTIME_SOURCES),$(wildcard $(addsuffix /*.c, \
	base trace arch/$(ARCH) engine engine/* scheduler recorder replayer replayer/* search cli)))
OBJECTS := $(SOURCES:%.c=$(BUILD)/objects/%.o)
RUNTIME_OBJECTS := $(RUNTIME_SOURCES:%.c=$(BUILD)/runtime/%.o)
UNIT_SOURCES := $(wildcard tests/unit/*.c tests/tools/*.c)
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)

.PHONY: all demo test unit-tests bench lint analyse format clean
.DELETE_ON_ERROR:
all: $(BUILD)/reprise

$(BUILD)/reprise: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/objects/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(STRICT) $(INCLUDES) -MMD -MP -c -o $@ $<

# The runtime runs inside the traced program: no C library, no data, no relocations.
RUNTIME_FLAGS := -std=c11 -O2 -Wall -Wextra -Werror -ffreestanding -fpie -fvisibility=hidden \
	-fno-stack-protector -fno-asynchronous-unwind-tables -fno-strict-aliasing \
	-fno-delete-null-pointer-checks -fno-tree-loop-distribute-patterns $(RUNTIME_ARCH_FLAGS)

$(BUILD)/runtime/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(RUNTIME_FLAGS) $(STRICT) -I. -Iarch/$(ARCH) -MMD -MP -c -o $@ $<

$(RUNTIME_IMAGE): engine/runtime/runtime.ld $(RUNTIME_OBJECTS)
	$(CC) -nostdlib -static -no-pie -Wl,--build-id=none,--entry=0 -T $^ -o $(@:.bin=.elf)
	$(OBJCOPY) -O binary -j .text $(@:.bin=.elf) $@

$(BUILD)/objects/engine/tracee/window.o: $(RUNTIME_IMAGE)

$(BUILD)/objects/cli/timeline.o: cli/timeline.html

include tests/tests.mk workloads/workloads.mk

$(BUILD)/libreprise.a: $(filter-out %/cli/main.o,$(OBJECTS))
	rm -f $@
	$(AR) rcT $@ $^

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/objects/%.o $(BUILD)/libreprise.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) $(shell pkg-config --libs cmocka)

unit-tests: $(UNIT_TESTS)

demo: all workloads
	@BUILD=$(BUILD) workloads/demo

test: all unit-tests test-programs workloads
	@BUILD=$(abspath $(BUILD)) tests/run $(TESTS)

bench: all workloads
	@BUILD=$(abspath $(BUILD)) workloads/bench
	@echo
	@BUILD=$(abspath $(BUILD)) workloads/bench-hunt
	@echo
	@BUILD=$(abspath $(BUILD)) workloads/bench-debug
	@echo
	@BUILD=$(abspath $(BUILD)) workloads/bench-show

ALL_C := $(sort $(shell find base trace arch engine scheduler recorder replayer search cli tests workloads -name '*.[ch]'))
TIDY := $(addprefix tidy/,$(filter %.c,$(ALL_C)))
ANALYSE := $(addprefix analyse/,$(SOURCES) $(RUNTIME_SOURCES))
.PHONY: $(TIDY) $(ANALYSE)

lint: $(TIDY)
	clang-format --dry-run --Werror $(ALL_C)

$(TIDY): tidy/%: %
	@clang-tidy --quiet $< -- -std=c11 -D_GNU_SOURCE -DPLUGIN_NUMBER=1 $(INCLUDES) 2>/dev/null

analyse: $(ANALYSE)

$(ANALYSE): analyse/%: %
	@clang --analyze -Xanalyzer -analyzer-werror -Xanalyzer -analyzer-output=text \
		-std=c11 -D_GNU_SOURCE $(INCLUDES) $<

format:
	clang-format -i $(ALL_C)

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(RUNTIME_OBJECTS:.o=.d) $(UNIT_SOURCES:%.c=$(BUILD)/objects/%.d)
