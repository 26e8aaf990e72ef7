#include "analyzer/store/carrier.h"

#include "archive/crew.h"

void reef_carrier_clear(struct reef_carrier *carrier)
{
    g_clear_pointer(&carrier->parcel, g_byte_array_unref);
}

const uint8_t *reef_carrier_take(struct reef_carrier *carrier, size_t size)
{
    g_assert(size <= carrier->parcel->len - carrier->at);
    carrier->at += size;
    return carrier->parcel->data + carrier->at - size;
}

void reef_carry(struct reef_carrier *carrier, void *bytes, size_t size)
{
    if (size > 0 && carrier->unpacks)
        memcpy(bytes, reef_carrier_take(carrier, size), size);
    else if (size > 0)
        g_byte_array_append(carrier->parcel, bytes, (guint)size);
}

void reef_carry_text(struct reef_carrier *carrier, const char **text)
{
    guint size = carrier->unpacks ? 0 : (guint)strlen(*text) + 1;
    REEF_CARRY(carrier, &size);
    if (carrier->unpacks)
        *text = (const char *)reef_carrier_take(carrier, size);
    else
        g_byte_array_append(carrier->parcel, (const uint8_t *)*text, size);
}

void reef_carry_array(struct reef_carrier *carrier, GArray *array)
{
    guint count = array->len;
    REEF_CARRY(carrier, &count);
    size_t size = (size_t)count * g_array_get_element_size(array);
    if (carrier->unpacks)
        g_array_append_vals(array, reef_carrier_take(carrier, size), count);
    else
        reef_carry(carrier, array->data, size);
}

void reef_carry_keyed(struct reef_carrier *carrier, GHashTable *table, size_t size,
                      reef_rest_carrier *carry_rest)
{
    guint count = g_hash_table_size(table);
    REEF_CARRY(carrier, &count);
    GHashTableIter each;
    g_hash_table_iter_init(&each, table);
    for (guint i = 0; i < count; i++) {
        void *record = NULL;
        if (carrier->unpacks)
            record = g_malloc(size);
        else
            g_hash_table_iter_next(&each, &record, NULL);
        reef_carry(carrier, record, size);
        if (carry_rest)
            carry_rest(carrier, record);
        if (carrier->unpacks)
            g_hash_table_add(table, record);
    }
}

static GByteArray *pack(reef_cargo *carry, void *context)
{
    struct reef_carrier carrier = reef_packing();
    carry(&carrier, context, reef_crew_member());
    return carrier.parcel;
}

void reef_carry_to_chief(reef_cargo *carry, void *context)
{
    if (!reef_is_chief())
        reef_crew_send(REEF_CHIEF, pack(carry, context));
    for (uint32_t member = REEF_CHIEF + 1; reef_is_chief() && member < reef_crew_size(); member++) {
        g_auto(reef_carrier) carrier = reef_unpacking(reef_crew_receive(member));
        carry(&carrier, context, member);
    }
}

void reef_carry_to_all(reef_cargo *carry, void *context)
{
    GByteArray *own = reef_crew_size() > 1 ? pack(carry, context) : NULL;
    for (uint32_t member = 0; own && member < reef_crew_size(); member++) {
        bool is_own = member == reef_crew_member();
        g_auto(reef_carrier) carrier = reef_unpacking(reef_crew_broadcast(member, is_own ? own : NULL));
        if (!is_own)
            carry(&carrier, context, member);
    }
}
