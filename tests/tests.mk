# The programs that tests/run records: `make test-programs`.

JAVAC ?= javac
JAR ?= jar

TEST_BIN := $(BUILD)/tests/programs
TEST_CLASSES := $(BUILD)/tests/classes
TEST_FOLDERS := tests/programs $(addprefix tests/programs/,$(ARCH) $(ARCH_FAMILY))
TEST_HEADERS := $(wildcard $(TEST_FOLDERS:=/*.h))
TEST_C := $(wildcard $(TEST_FOLDERS:=/*.c))
TEST_JAVA := $(wildcard tests/java/*.java)

# Not every ISA's C library can make one.
STATIC_PIE := $(if $(filter /%,$(shell $(CC) -print-file-name=rcrt1.o)),image_static_pie)

# Lazy binding saves every vector register on the stack, too much for handlers on small stacks.
TEST_LINK = $(CC) $(CFLAGS) $(TEST_FLAGS) -Itests/programs/$(ARCH) -pthread -Wl,-z,now -o $@ $<

.PHONY: test-programs
test-programs: $(addprefix $(TEST_BIN)/,$(basename $(notdir $(TEST_C)))) \
	$(addprefix $(TEST_BIN)/,image_static $(STATIC_PIE) image_no_pie plugin1.so plugin2.so) \
	$(BUILD)/tests/classes.stamp $(BUILD)/tests/agent.jar

$(TEST_BIN):
	mkdir -p $@

$(TEST_BIN)/%: tests/programs/%.c $(TEST_HEADERS) | $(TEST_BIN)
	$(TEST_LINK)

$(TEST_BIN)/%: tests/programs/$(ARCH)/%.c $(TEST_HEADERS) | $(TEST_BIN)
	$(TEST_LINK)

$(TEST_BIN)/%: tests/programs/$(ARCH_FAMILY)/%.c $(TEST_HEADERS) | $(TEST_BIN)
	$(TEST_LINK)

$(TEST_BIN)/image_static: TEST_FLAGS := -static
$(TEST_BIN)/image_static_pie: TEST_FLAGS := -fPIE -static-pie
$(TEST_BIN)/image_no_pie: TEST_FLAGS := -fno-PIE -no-pie
$(TEST_BIN)/image_%: tests/programs/image.c $(TEST_HEADERS) | $(TEST_BIN)
	$(TEST_LINK)

$(TEST_BIN)/plugin%.so: tests/programs/plugins/plugin.c | $(TEST_BIN)
	$(CC) $(CFLAGS) -DPLUGIN_NUMBER=$* -fPIC -shared -o $@ $<

# The hidden option stops the warnings about sun.misc.Unsafe, which Crash needs.
$(BUILD)/tests/classes.stamp: $(TEST_JAVA)
	rm -rf $(TEST_CLASSES)
	mkdir -p $(TEST_CLASSES)
	$(JAVAC) -XDignore.symbol.file -d $(TEST_CLASSES) $(TEST_JAVA)
	touch $@

$(BUILD)/tests/agent.jar: tests/java/agent.mf $(BUILD)/tests/classes.stamp
	$(JAR) cfm $@ $< -C $(TEST_CLASSES) Agent.class
