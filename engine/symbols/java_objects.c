/* Objects in the Java heap: their classes, their fields by name, and strings. */
#include "engine/symbols/hotspot.h"

enum { DEEPEST_HIERARCHY = 64, MOST_FIELDS = 4096 };

uint64_t java_class_of(const HotSpot *vm, uint64_t object)
{
    uint64_t field = object + vm_fact(vm, VM_OBJECT_CLASS);
    if (!vm_static(vm, VM_HAS_NARROW_CLASSES))
        return peek_word(vm->peek, field);
    uint64_t narrow = vm_static(vm, VM_HAS_COMPACT_HEADERS)
                          ? peek_word(vm->peek, object) >> vm_fact(vm, VM_MARK_CLASS_SHIFT) % 64
                          : peek_number(vm->peek, field, sizeof(uint32_t));
    return narrow ? vm_static(vm, VM_CLASS_BASE) + (narrow << vm_static(vm, VM_CLASS_SHIFT) % 64)
                  : 0;
}

static bool is_named(const HotSpot *vm, uint64_t class, uint64_t index, const char *name)
{
    char text[64];
    java_symbol_text(vm, java_pool_symbol(vm, vm_field(vm, class, VM_CLASS_POOL), index), text,
                     sizeof text);
    return strcmp(text, name) == 0;
}

/* Up to JDK 20, six shorts for each field. The last two hold its offset, above a tag. */
static uint64_t offset_in_table(const HotSpot *vm, uint64_t class, const char *name)
{
    enum { NAME_SLOT = 1, LOW_SLOT = 4, HIGH_SLOT = 5, SLOTS = 6, TAG_BITS = 2 };
    uint64_t table = vm_field(vm, class, VM_CLASS_FIELD_TABLE) + vm_fact(vm, VM_SHORT_ARRAY_DATA);
    uint64_t count = smaller(vm_field(vm, class, VM_CLASS_FIELD_COUNT), MOST_FIELDS);
    for (uint64_t i = 0; i < count; i++) {
        uint16_t slots[SLOTS];
        peek_bytes(vm->peek, table + i * sizeof slots, slots, sizeof slots);
        if (is_named(vm, class, slots[NAME_SLOT], name))
            return ((uint32_t)slots[HIGH_SLOT] << 16 | slots[LOW_SLOT]) >> TAG_BITS;
    }
    return 0;
}

/* Since then, a stream: two counts, then five numbers for each field and one for each option. */
static uint64_t offset_in_stream(const HotSpot *vm, uint64_t class, const char *name)
{
    enum { NAME, TYPE, OFFSET, ACCESS, FLAGS, NUMBERS };
    enum { HAS_VALUE = 1, IS_GENERIC = 4, IS_CONTENDED = 16 };
    uint64_t cursor = vm_field(vm, class, VM_CLASS_FIELD_STREAM) + vm_fact(vm, VM_BYTE_ARRAY_DATA);
    uint64_t count = smaller(vm_stream_next(vm, &cursor), MOST_FIELDS);
    vm_stream_next(vm, &cursor);
    for (uint64_t i = 0; i < count; i++) {
        uint32_t field[NUMBERS];
        for (size_t number = 0; number < NUMBERS; number++)
            field[number] = vm_stream_next(vm, &cursor);
        if (is_named(vm, class, field[NAME], name))
            return field[OFFSET];
        for (int options =
                 __builtin_popcount(field[FLAGS] & (HAS_VALUE | IS_GENERIC | IS_CONTENDED));
             options > 0; options--)
            vm_stream_next(vm, &cursor);
    }
    return 0;
}

/* We want the library's fields, so one in a base class wins over a namesake in the program's. */
static uint64_t field_address(const HotSpot *vm, uint64_t object, const char *name)
{
    uint64_t address = 0;
    uint64_t class = java_class_of(vm, object);
    for (unsigned depth = 0; depth < DEEPEST_HIERARCHY && java_is_class(vm, class); depth++) {
        uint64_t offset = vm_has(vm, VM_CLASS_FIELD_STREAM) ? offset_in_stream(vm, class, name)
                                                            : offset_in_table(vm, class, name);
        address = offset ? object + offset : address;
        class = vm_field(vm, class, VM_CLASS_SUPER);
    }
    return address;
}

/* ZGC's colours were mapped as addresses until it got generations, at first as an option. */
static uint64_t wide_reference_at(const HotSpot *vm, uint64_t address)
{
    bool is_shifted = vm_static(vm, VM_HAS_ZGC) && vm_has(vm, VM_Z_LOAD_SHIFT) &&
                      (!vm_has(vm, VM_HAS_Z_GENERATIONS) || vm_static(vm, VM_HAS_Z_GENERATIONS));
    uint64_t reference = peek_word(vm->peek, address);
    return is_shifted ? arch_uncoloured_reference(reference) : reference;
}

uint64_t java_reference(const HotSpot *vm, uint64_t object, const char *field)
{
    uint64_t address = field_address(vm, object, field);
    if (!vm_static(vm, VM_HAS_NARROW_OOPS))
        return wide_reference_at(vm, address);
    uint64_t narrow = peek_number(vm->peek, address, sizeof(uint32_t));
    return narrow ? vm_static(vm, VM_OOP_BASE) + (narrow << vm_static(vm, VM_OOP_SHIFT) % 64) : 0;
}

/* Later versions keep a handle there, which points at the reference. */
uint64_t java_object_in(const HotSpot *vm, uint64_t structure, VmFact field)
{
    uint64_t value = vm_field(vm, structure, field);
    return vm_has(vm, VM_HANDLE_SLOT) ? wide_reference_at(vm, value) : value;
}

/* Returns its length in UTF-8. */
static size_t encode(uint32_t character, char bytes[4])
{
    static const uint8_t first_bits[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, character >>= 6)
        bytes[i] = (char)(0x80 | (character & 0x3f));
    bytes[0] = (char)(first_bits[length] | character);
    return length;
}

/* The value is a char[] in JDK 8. Later it is a byte[], of Latin-1 or else UTF-16. */
void java_string_text(const HotSpot *vm, uint64_t string, char *text, size_t size)
{
    enum { HEADER_SIZE_SHIFT = 16, HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00 };
    uint64_t array = java_reference(vm, string, "value");
    uint64_t coder = field_address(vm, string, "coder");
    size_t width = coder && !peek_number(vm->peek, coder, 1) ? 1 : 2;
    uint64_t class_size = vm_static(vm, VM_HAS_COMPACT_HEADERS)  ? 0
                          : vm_static(vm, VM_HAS_NARROW_CLASSES) ? sizeof(uint32_t)
                                                                 : sizeof(uint64_t);
    uint64_t length =
        peek_number(vm->peek, array + vm_fact(vm, VM_OBJECT_CLASS) + class_size, sizeof(uint32_t));
    uint64_t at = array + (uint8_t)(vm_field(vm, java_class_of(vm, array), VM_CLASS_LAYOUT) >>
                                    HEADER_SIZE_SHIFT);
    size_t used = 0;
    for (uint64_t end = at + (coder ? length : length * width); at < end && used + 4 < size;
         at += width) {
        uint32_t character = (uint32_t)peek_number(vm->peek, at, width);
        if (character >= HIGH_SURROGATE && character < LOW_SURROGATE && at + width < end) {
            at += width;
            character =
                0x10000 + ((character & 0x3ff) << 10 | (peek_number(vm->peek, at, width) & 0x3ff));
        }
        used += encode(character, text + used);
    }
    text[used] = '\0';
}

void java_describe(const HotSpot *vm, uint64_t object, char *text, size_t size)
{
    static const char prefix[] = "class ";
    java_class_name(vm, java_class_of(vm, object), text, size);
    if (strcmp(text, "java.lang.Class") == 0) {
        memcpy(text, prefix, sizeof prefix);
        java_class_name(vm, peek_word(vm->peek, object + vm_static(vm, VM_MIRROR_CLASS_OFFSET)),
                        text + strlen(prefix), size - strlen(prefix));
    }
}
