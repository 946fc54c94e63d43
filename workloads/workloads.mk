# The loads, the planted bugs and the correct programs of the demo, the tests and the benchmark:
# `make workloads`.

JAVAC ?= javac

WORKLOAD_JAVA := $(wildcard workloads/*.java workloads/*/*.java)
WORKLOAD_C := $(wildcard workloads/bugs/*.c workloads/correct/*.c)
WORKLOAD_BIN := $(BUILD)/workloads/bin
WORKLOAD_LINK = $(CC) $(CFLAGS) -pthread -o $@ $<

.PHONY: workloads
workloads: $(BUILD)/workloads/classes.stamp \
	$(addprefix $(WORKLOAD_BIN)/,$(basename $(notdir $(WORKLOAD_C))))

# Release 8, so that one set of classes runs on every JDK from 8 to 25.
$(BUILD)/workloads/classes.stamp: $(WORKLOAD_JAVA)
	mkdir -p $(@D)
	rm -f $(@D)/*.class
	$(JAVAC) --release 8 -Xlint:-options -d $(@D) $(WORKLOAD_JAVA)
	touch $@

$(WORKLOAD_BIN):
	mkdir -p $@

$(WORKLOAD_BIN)/%: workloads/bugs/%.c workloads/bugs/race.h | $(WORKLOAD_BIN)
	$(WORKLOAD_LINK)

$(WORKLOAD_BIN)/%: workloads/correct/%.c | $(WORKLOAD_BIN)
	$(WORKLOAD_LINK)
