# The Java loads of the demo, the tests and the benchmark: `make workloads`.

JAVAC ?= javac

WORKLOAD_JAVA := $(wildcard workloads/*.java)

.PHONY: workloads
workloads: $(BUILD)/workloads/classes.stamp

# Release 8, so that one set of classes runs on every JDK from 8 to 25.
$(BUILD)/workloads/classes.stamp: $(WORKLOAD_JAVA)
	mkdir -p $(@D)
	rm -f $(@D)/*.class
	$(JAVAC) --release 8 -Xlint:-options -d $(@D) $(WORKLOAD_JAVA)
	touch $@
