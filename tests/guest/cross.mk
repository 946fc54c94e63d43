# Building for another ISA, against Debian's libraries for it, and testing in an emulated machine.

CC := $(TRIPLE)-gcc
AR := $(TRIPLE)-ar
OBJCOPY := $(TRIPLE)-objcopy
SYSROOT := $(abspath $(BUILD))/debian/libraries
CROSS_LIBRARIES := $(SYSROOT).stamp
CROSS_INCLUDES := -idirafter $(SYSROOT)/usr/include
# The C library is the compiler's own, so only the named libraries may come from the sysroot.
PKG_CONFIG := PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/$(TRIPLE)/pkgconfig pkg-config
LDFLAGS += -L$(SYSROOT)/linked -Wl,-rpath-link,$(SYSROOT)/usr/lib/$(TRIPLE)

$(CROSS_LIBRARIES):
	tests/guest/unpack $(DEBIAN_ARCH) $(SYSROOT) \
		$(patsubst %,lib%-dev,seccomp lz4 xxhash jansson dw elf cmocka)
	mkdir $(SYSROOT)/linked
	ln -s $(patsubst %,$(SYSROOT)/usr/lib/$(TRIPLE)/lib%.so,seccomp lz4 xxhash jansson dw elf cmocka) \
		$(SYSROOT)/linked
	touch $@

# By the script's contents, so that a checkout does not fetch everything again.
GUEST_SYSTEM := $(BUILD)/guest/$(firstword $(shell cksum tests/guest/assemble)).stamp
$(GUEST_SYSTEM): | $(CROSS_LIBRARIES)
	rm -rf $(@D)
	tests/guest/assemble $(DEBIAN_ARCH) $(DEBIAN_KERNEL) $(BUILD)
	touch $@

.PHONY: guest guest-test guest-bench
guest: all unit-tests test-programs workloads $(GUEST_SYSTEM)

guest-test: guest
	@BUILD=$(BUILD) tests/guest/run $(ARCH) env TIME_LIMIT=400 tests/run \
		$(or $(TESTS),$(shell grep '^[a-z]' tests/guest/cases))

# With -icount, a nanosecond of the guest's clock is one instruction.
guest-bench: guest
	@BUILD=$(BUILD) tests/guest/run $(ARCH) workloads/bench-guest seconds
	@BUILD=$(BUILD) QEMU_OPTIONS='-icount shift=0,sleep=off' \
		tests/guest/run $(ARCH) workloads/bench-guest 'billion instructions'
