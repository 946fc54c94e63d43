/* Walks tables of registers, for gdb. */
#include "arch/common/banks.h"

/* The members have the names that they have in a native session. */
void define_lanes(FILE *xml)
{
    static const struct {
        const char *name, *element;
        int count;
    } shapes[] = {{"v4_float", "ieee_single", 4}, {"v2_double", "ieee_double", 2},
                  {"v16_int8", "int8", 16},       {"v8_int16", "int16", 8},
                  {"v4_int32", "int32", 4},       {"v2_int64", "int64", 2}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        fprintf(xml, "<vector id='%s' type='%s' count='%d'/>", shapes[i].name, shapes[i].element,
                shapes[i].count);
    fputs("<vector id='v2_int128' type='uint128' count='2'/><union id='lanes'>", xml);
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        fprintf(xml, "<field name='%s' type='%s'/>", shapes[i].name, shapes[i].name);
    fputs("<field name='uint128' type='uint128'/></union>", xml);
}

static unsigned count_of(const Bank *bank)
{
    unsigned words = 1;
    for (const char *at = bank->names; *at; at++)
        words += *at == ' ';
    return bank->count ? bank->count : words;
}

static void describe_bank(const Bank *bank, FILE *xml)
{
    const char *name = bank->names;
    for (unsigned i = 0; i < count_of(bank); i++) {
        int length = (int)strcspn(name, " *");
        fprintf(xml, "<reg name='%.*s", length, name);
        if (bank->count)
            fprintf(xml, "%u%s", bank->first + i, name + length + 1);
        else
            name += length + 1;
        fprintf(xml, "' bitsize='%d' type='%s'/>", bank->size * 8, bank->type);
    }
}

void describe_features(const char *family, const Feature *features, size_t count, FILE *xml)
{
    for (const Feature *feature = features; feature < features + count; feature++) {
        fprintf(xml, "<feature name='org.gnu.gdb.%s.%s'>", family, feature->name);
        if (feature->define_types)
            feature->define_types(xml);
        for (const Bank *bank = feature->banks; bank->names; bank++)
            describe_bank(bank, xml);
        fputs("</feature>", xml);
    }
}

void pack_features(const Feature *features, size_t count, const uint8_t *const sources[],
                   Bytes *out)
{
    for (const Feature *feature = features; feature < features + count; feature++)
        for (const Bank *bank = feature->banks; bank->names; bank++)
            for (unsigned i = 0; i < count_of(bank); i++)
                VECTOR_APPEND(*out, sources[bank->source] + bank->offset + i * bank->stride,
                              bank->size);
}
