#include "symbols/instructions.h"

#include <elf.h>
#include <string.h>

#ifdef REEF_WITH_ZYDIS
#include <Zydis/Zydis.h>

static bool decode_x86(const uint8_t *code, size_t size, struct reef_instruction *instruction)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, &decoded)))
        return false;
    *instruction = (struct reef_instruction){.size = decoded.length};
    bool has_target = decoded.raw.imm[0].is_relative;
    if (has_target)
        instruction->distance = decoded.length + decoded.raw.imm[0].value.s;
    if (decoded.meta.category == ZYDIS_CATEGORY_COND_BR && has_target)
        instruction->flow = REEF_FLOW_EITHER;
    else if (decoded.meta.category == ZYDIS_CATEGORY_UNCOND_BR)
        instruction->flow = has_target ? REEF_FLOW_JUMP : REEF_FLOW_COMPUTED;
    else if (decoded.meta.category == ZYDIS_CATEGORY_RET || decoded.mnemonic == ZYDIS_MNEMONIC_UD2)
        instruction->flow = REEF_FLOW_END;
    return true;
}
#endif

static bool decode_aarch64(const uint8_t *code, size_t size, struct reef_instruction *instruction)
{
    static const struct {
        uint32_t mask;
        uint32_t pattern;
        enum reef_flow flow;
        unsigned lowest_bit; // of the distance, in instructions
        unsigned bits;
    } branches[] = {
        {0xfc000000, 0x14000000, REEF_FLOW_JUMP, 0, 26},    // b
        {0xff000000, 0x54000000, REEF_FLOW_EITHER, 5, 19},  // b.cond
        {0x7e000000, 0x34000000, REEF_FLOW_EITHER, 5, 19},  // cbz, cbnz
        {0x7e000000, 0x36000000, REEF_FLOW_EITHER, 5, 14},  // tbz, tbnz
        {0xfeff0000, 0xd61f0000, REEF_FLOW_COMPUTED, 0, 1}, // br
        {0xffff0000, 0xd65f0000, REEF_FLOW_END, 0, 1},      // ret
    };
    uint32_t word;
    if (size < sizeof word)
        return false;
    memcpy(&word, code, sizeof word);
    *instruction = (struct reef_instruction){.size = sizeof word};
    for (size_t i = 0; i < sizeof branches / sizeof *branches; i++) {
        if ((word & branches[i].mask) != branches[i].pattern)
            continue;
        int64_t range = 1L << branches[i].bits;
        int64_t field = (word >> branches[i].lowest_bit) % range;
        instruction->flow = branches[i].flow;
        instruction->distance = (field < range / 2 ? field : field - range) * (int64_t)sizeof word;
    }
    return true;
}

bool reef_decode_instruction(unsigned machine, const uint8_t *code, size_t size,
                             struct reef_instruction *instruction)
{
#ifdef REEF_WITH_ZYDIS
    if (machine == EM_X86_64)
        return decode_x86(code, size, instruction);
#endif
    return machine == EM_AARCH64 && decode_aarch64(code, size, instruction);
}
