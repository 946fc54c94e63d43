# `make` builds build/reprise, and `make ARCH=ISA` cross-builds build/ISA/reprise. The other
# targets: demo, test, test-isa, bench, bench-isa, lint, analyse, format, install, dist, deb, clean.

ISAS := $(patsubst arch/%/arch.mk,%,$(wildcard arch/*/arch.mk))
HOST_ARCH := $(shell uname -m)
OTHER_ISAS := $(filter-out $(HOST_ARCH) x86_64,$(ISAS))
ARCH := $(HOST_ARCH)
ifeq ($(filter $(ARCH),$(ISAS)),)
$(error Reprise has no support for $(ARCH); it has $(ISAS))
endif
include arch/$(ARCH)/arch.mk

ifeq ($(ARCH),$(HOST_ARCH))
BUILD ?= build
PKG_CONFIG := pkg-config
else
BUILD ?= build/$(ARCH)
include tests/guest/cross.mk
endif

MAKEFLAGS += $(if $(filter 0,$(MAKELEVEL)),--jobs=$(shell nproc)) --no-print-directory
OBJCOPY ?= objcopy
OPTIMISE ?= -O2 -g
CFLAGS := -std=c11 -D_GNU_SOURCE $(OPTIMISE) -Wall -Wextra -Werror
LIBRARIES := libseccomp liblz4 libxxhash jansson libdw libelf
RUNTIME_IMAGE := $(BUILD)/runtime/runtime.bin
INCLUDES = -I. -Iarch/$(ARCH) -DRUNTIME_IMAGE='"$(RUNTIME_IMAGE)"' $(CROSS_INCLUDES) \
	$(shell $(PKG_CONFIG) --cflags $(LIBRARIES))
STRICT := -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
LDLIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) $(ARCH_LIBS) -pthread

ARCH_FOLDERS := $(addprefix arch/,common $(ARCH) $(ARCH_FAMILY))
RUNTIME_SOURCES := $(wildcard engine/runtime/*.c $(ARCH_FOLDERS:=/runtime.c))
SOURCES := $(filter-out $(RUNTIME_SOURCES),$(wildcard $(addsuffix /*.c, \
	base trace $(ARCH_FOLDERS) engine engine/* scheduler recorder replayer replayer/* search cli)))
OBJECTS := $(SOURCES:%.c=$(BUILD)/objects/%.o)
RUNTIME_OBJECTS := $(RUNTIME_SOURCES:%.c=$(BUILD)/runtime/%.o)
UNIT_SOURCES := $(wildcard tests/unit/*.c tests/tools/*.c)
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)

.PHONY: all demo test test-isa bench-isa unit-tests bench lint tidy analyse format clean
.DELETE_ON_ERROR:
.DEFAULT_GOAL := all
all: $(BUILD)/reprise

$(BUILD)/reprise: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/objects/%.o: %.c Makefile | $(CROSS_LIBRARIES)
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
	$(CC) -nostdlib -static -no-pie -Wl,--build-id=none,--entry=0,--no-warn-rwx-segments -T $^ -o $(@:.bin=.elf)
	$(OBJCOPY) -O binary -j .text $(@:.bin=.elf) $@

$(BUILD)/objects/engine/tracee/window.o: $(RUNTIME_IMAGE)

$(BUILD)/objects/cli/timeline.o: cli/timeline.html

include tests/tests.mk workloads/workloads.mk packaging/packaging.mk

$(BUILD)/libreprise.a: $(filter-out %/cli/main.o,$(OBJECTS))
	rm -f $@
	$(AR) rcT $@ $^

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/objects/%.o $(BUILD)/libreprise.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) $(shell $(PKG_CONFIG) --libs cmocka)

unit-tests: $(UNIT_TESTS)

demo: all workloads
	@BUILD=$(BUILD) workloads/demo

test: all unit-tests test-programs workloads
	@BUILD=$(abspath $(BUILD)) tests/run $(TESTS)

test-isa bench-isa: %-isa:
	$(if $(filter $(ISA),$(OTHER_ISAS)),,$(error Set ISA to one of: $(OTHER_ISAS)))
	@$(MAKE) ARCH=$(ISA) guest-$*

bench: all workloads
	@BUILD=$(abspath $(BUILD)) workloads/bench
	@echo
	@BUILD=$(abspath $(BUILD)) workloads/bench-hunt
	@echo
	@BUILD=$(abspath $(BUILD)) workloads/bench-rerun
	@echo
	@BUILD=$(abspath $(BUILD)) workloads/bench-debug
	@echo
	@BUILD=$(abspath $(BUILD)) workloads/bench-show

ALL_C := $(sort $(shell find base trace arch engine scheduler recorder replayer search cli tests workloads -name '*.[ch]'))
# An ISA's own files are checked with its target; the portable ones only with the host's.
OF_ISAS := $(foreach name,$(ISAS) linking,arch/$(name)/% tests/programs/$(name)/%)
OWN := $(addsuffix /%,$(foreach name,$(ARCH) $(ARCH_FAMILY),arch/$(name) tests/programs/$(name)))
checked = $(filter $(OWN),$1) $(if $(CROSS_INCLUDES),,$(filter-out $(OF_ISAS),$1))
TIDY := $(addprefix tidy/,$(call checked,$(filter %.c,$(ALL_C))))
ANALYSE := $(addprefix analyse/,$(call checked,$(SOURCES) $(RUNTIME_SOURCES)))
CROSS_CHECKS := $(if $(CROSS_INCLUDES),,$(OTHER_ISAS))
CLANG_FLAGS = --target=$(TRIPLE) -std=c11 -D_GNU_SOURCE $(INCLUDES)
.PHONY: $(TIDY) $(ANALYSE)

lint: tidy
	clang-format --dry-run --Werror $(ALL_C)

tidy: $(TIDY)
analyse: $(ANALYSE)
tidy analyse: cross-libraries
	@for isa in $(CROSS_CHECKS); do $(MAKE) ARCH=$$isa $@ || exit; done

# Once, before the two checks run side by side.
.PHONY: cross-libraries
cross-libraries: $(CROSS_LIBRARIES)
	@for isa in $(CROSS_CHECKS); do $(MAKE) ARCH=$$isa $@ || exit; done

$(TIDY): tidy/%: % | $(CROSS_LIBRARIES)
	@clang-tidy --quiet $< -- $(CLANG_FLAGS) -Itests/programs/$(ARCH) -DPLUGIN_NUMBER=1 2>/dev/null

$(ANALYSE): analyse/%: % | $(CROSS_LIBRARIES)
	@clang --analyze -Xanalyzer -analyzer-werror -Xanalyzer -analyzer-output=text $(CLANG_FLAGS) $<

format:
	clang-format -i $(ALL_C)

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(RUNTIME_OBJECTS:.o=.d) $(UNIT_SOURCES:%.c=$(BUILD)/objects/%.d)
