/* Reads the tables. Their own layout is exported too, as one variable for each column. */
#include "engine/symbols/vm_structs.h"

enum { MOST_ROWS = 8192, LONGEST_NAME = 96, MOST_NAMES = 3 };

#define VM_FACT_NAMES(fact, ...) [VM_##fact] = {__VA_ARGS__},
static const char *const fact_names[VM_FACT_COUNT][MOST_NAMES] = {VM_FACTS(VM_FACT_NAMES)};

typedef struct {
    char name[LONGEST_NAME];
    uint8_t width;
    bool is_signed;
} IntegerType;

typedef VECTOR(IntegerType) IntegerTypes;

/* A table ends at the first row that has no name. */
typedef struct {
    HotSpot *vm;
    const char *kind;
    uint64_t row;
    uint64_t stride;
    uint64_t name_column;
    unsigned rows_read;
    char name[LONGEST_NAME];
} Table;

static uint64_t exported(const Table *table, const char *suffix)
{
    char name[LONGEST_NAME];
    snprintf(name, sizeof name, "gHotSpotVM%s%s", table->kind, suffix);
    return peek_word(table->vm->peek, module_lookup(table->vm->library, name));
}

static Table open_table(HotSpot *vm, const char *kind, const char *name_column)
{
    Table table = {.vm = vm, .kind = kind};
    table.row = exported(&table, "s");
    table.stride = exported(&table, "EntryArrayStride");
    table.name_column = exported(&table, name_column);
    return table;
}

static void text_in(const Table *table, uint64_t column, char text[LONGEST_NAME])
{
    Peek *peek = table->vm->peek;
    peek_text(peek, peek_word(peek, table->row + column), text, LONGEST_NAME);
}

static uint64_t number_in(const Table *table, uint64_t column, size_t width)
{
    return peek_number(table->vm->peek, table->row + column, width);
}

static bool next_row(Table *table)
{
    table->row += table->rows_read ? table->stride : 0;
    text_in(table, table->name_column, table->name);
    return table->stride && *table->name && table->rows_read++ < MOST_ROWS;
}

static VmFactValue *wanted(HotSpot *vm, const char *first, const char *joint, const char *second)
{
    char name[2 * LONGEST_NAME + 8];
    snprintf(name, sizeof name, "%s%s%s", first, joint, second);
    for (size_t fact = 0; fact < VM_FACT_COUNT; fact++)
        for (size_t i = 0; i < MOST_NAMES && fact_names[fact][i]; i++)
            if (*name == *fact_names[fact][i] && strcmp(name, fact_names[fact][i]) == 0)
                return &vm->facts[fact];
    return NULL;
}

static IntegerTypes read_types(HotSpot *vm)
{
    IntegerTypes integers = {0};
    Table table = open_table(vm, "Type", "EntryTypeNameOffset");
    uint64_t size_column = exported(&table, "EntrySizeOffset");
    uint64_t integer_column = exported(&table, "EntryIsIntegerTypeOffset");
    uint64_t unsigned_column = exported(&table, "EntryIsUnsignedOffset");
    while (next_row(&table)) {
        uint64_t size = number_in(&table, size_column, sizeof(uint64_t));
        VmFactValue *fact = wanted(vm, "sizeof", " ", table.name);
        if (fact)
            *fact = (VmFactValue){.value = size, .is_known = true};
        /* Java's own types, such as jint, are listed without the mark of an integer. */
        if (size && size < sizeof(uint64_t)) {
            IntegerType type = {.width = (uint8_t)size,
                                .is_signed = number_in(&table, integer_column, sizeof(int32_t)) &&
                                             !number_in(&table, unsigned_column, sizeof(int32_t))};
            memcpy(type.name, table.name, sizeof type.name);
            VECTOR_PUSH(integers, type);
        }
    }
    return integers;
}

static void read_fields(HotSpot *vm, const IntegerTypes *integers)
{
    Table table = open_table(vm, "Struct", "EntryTypeNameOffset");
    uint64_t field_column = exported(&table, "EntryFieldNameOffset");
    uint64_t type_column = exported(&table, "EntryTypeStringOffset");
    uint64_t static_column = exported(&table, "EntryIsStaticOffset");
    uint64_t offset_column = exported(&table, "EntryOffsetOffset");
    uint64_t address_column = exported(&table, "EntryAddressOffset");
    while (next_row(&table)) {
        char text[LONGEST_NAME];
        text_in(&table, field_column, text);
        VmFactValue *fact = wanted(vm, table.name, "::", text);
        if (!fact)
            continue;
        bool is_static = number_in(&table, static_column, sizeof(int32_t));
        *fact = (VmFactValue){.value = number_in(&table, is_static ? address_column : offset_column,
                                                 sizeof(uint64_t)),
                              .width = sizeof(uint64_t),
                              .is_known = true};
        text_in(&table, type_column, text);
        VECTOR_EACH (type, *integers)
            if (strcmp(type->name, text) == 0) {
                fact->width = type->width;
                fact->is_signed = type->is_signed;
            }
    }
}

static void read_constants(HotSpot *vm, const char *kind, size_t width)
{
    Table table = open_table(vm, kind, "EntryNameOffset");
    uint64_t value_column = exported(&table, "EntryValueOffset");
    while (next_row(&table)) {
        VmFactValue *fact = wanted(vm, table.name, "", "");
        if (fact)
            *fact =
                (VmFactValue){.value = number_in(&table, value_column, width), .is_known = true};
    }
}

static void read_flags(HotSpot *vm)
{
    Table table = {.vm = vm,
                   .row = vm_static(vm, VM_FLAG_TABLE),
                   .stride = vm_fact(vm, VM_FLAG_SIZEOF),
                   .name_column = vm_fact(vm, VM_FLAG_NAME)};
    while (next_row(&table)) {
        VmFactValue *fact = wanted(vm, "-XX", ":", table.name);
        if (fact)
            *fact = (VmFactValue){.value = vm_field(vm, table.row, VM_FLAG_ADDRESS),
                                  .width = sizeof(bool),
                                  .is_known = true};
    }
}

bool vm_read_tables(HotSpot *vm, Module library, Peek *peek)
{
    *vm = (HotSpot){.library = library, .peek = peek};
    IntegerTypes integers = read_types(vm);
    read_fields(vm, &integers);
    VECTOR_FREE(integers);
    read_constants(vm, "IntConstant", sizeof(int32_t));
    read_constants(vm, "LongConstant", sizeof(int64_t));
    read_flags(vm);
    return vm_static(vm, VM_CODE_HEAP) || vm_static(vm, VM_CODE_HEAPS);
}

static uint64_t read_fact(const HotSpot *vm, uint64_t base, const VmFactValue *fact)
{
    if (!fact->width)
        return 0;
    uint64_t value = peek_number(vm->peek, base + fact->value, fact->width);
    uint64_t sign = fact->is_signed ? (uint64_t)1 << (8 * fact->width - 1) : 0;
    return (value ^ sign) - sign;
}

uint64_t vm_field(const HotSpot *vm, uint64_t object, VmFact field)
{
    return object ? read_fact(vm, object, &vm->facts[field]) : 0;
}

uint64_t vm_static(const HotSpot *vm, VmFact field)
{
    return read_fact(vm, 0, &vm->facts[field]);
}

/* UNSIGNED5: digits in base 64, of which one below 192 is the last. Versions that keep their fields
 * in a stream add one to each digit, so that no byte is zero. */
uint32_t vm_stream_next(const HotSpot *vm, uint64_t *cursor)
{
    enum { LONGEST = 5, DIGIT_BITS = 6, FIRST_HIGH_BYTE = 192 };
    uint32_t sum = 0;
    for (unsigned i = 0; i < LONGEST; i++) {
        uint32_t byte = (uint32_t)peek_number(vm->peek, (*cursor)++, 1);
        sum += (byte - vm_has(vm, VM_CLASS_FIELD_STREAM)) << (DIGIT_BITS * i);
        if (byte < FIRST_HIGH_BYTE)
            break;
    }
    return sum;
}
