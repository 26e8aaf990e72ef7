/* Events that enter and leave regions, and the program as a whole. */
#include "conventions.h"
#include "read_events.h"
#include "report.h"

#include <string.h>

enum call_style { ENTER_AND_LEAVE, CALLING_CONTEXTS };

static void check_single_style(enum call_style style)
{
    static bool is_used[2];
    is_used[style] = true;
    if (is_used[ENTER_AND_LEAVE] && is_used[CALLING_CONTEXTS])
        report("mixed-call-styles", "the archive has both Enter/Leave and calling context events");
}

static void enter(struct walk *walk, struct region *region)
{
    if (!region)
        return;
    struct frame frame = {.region = region};
    g_array_append_val(walk->frames, frame);
    region->visits += !shows_samples(walk->location);
    walk->counts->enters += !shows_samples(walk->location);
    walk->counts->kernel_visits += is_on_stream(walk) && is_kernel(region);
    if (walk->exact)
        check_region_placement(region, walk->location);
}

static void leave(struct walk *walk, const struct region *region)
{
    const struct frame *frame = innermost_frame(walk);
    if (!region)
        return;
    if (!frame->region) {
        report("region-balance", "\"%s\" is left, but no region is open", region->name);
        return;
    }
    if (frame->region != region)
        report("region-nesting", "\"%s\" is left inside \"%s\"", region->name, frame->region->name);
    if (frame->in_mpi_collective || frame->in_rma_collective)
        report("collective-pairing", "\"%s\" is left inside its collective", region->name);
    g_array_set_size(walk->frames, walk->frames->len - 1);
}

static struct region *resolve_context_region(OTF2_CallingContextRef id)
{
    check_single_style(CALLING_CONTEXTS);
    const struct calling_context *context = resolve(CALLING_CONTEXT, id);
    return context ? context->region : NULL;
}

static OTF2_CallbackCode on_enter(EVENT_PARAMETERS, OTF2_RegionRef region)
{
    struct walk *walk = BEGIN_EVENT("Enter");
    check_single_style(ENTER_AND_LEAVE);
    enter(walk, resolve(REGION, region));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_leave(EVENT_PARAMETERS, OTF2_RegionRef region)
{
    struct walk *walk = BEGIN_EVENT("Leave");
    check_single_style(ENTER_AND_LEAVE);
    leave(walk, resolve(REGION, region));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_context_enter(EVENT_PARAMETERS, OTF2_CallingContextRef context,
                                          G_GNUC_UNUSED uint32_t unwind_distance)
{
    struct walk *walk = BEGIN_EVENT("CallingContextEnter");
    enter(walk, resolve_context_region(context));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_context_leave(EVENT_PARAMETERS, OTF2_CallingContextRef context)
{
    struct walk *walk = BEGIN_EVENT("CallingContextLeave");
    leave(walk, resolve_context_region(context));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_context_sample(EVENT_PARAMETERS, OTF2_CallingContextRef context,
                                           G_GNUC_UNUSED uint32_t unwind_distance,
                                           OTF2_InterruptGeneratorRef generator)
{
    BEGIN_EVENT("CallingContextSample");
    resolve_context_region(context);
    resolve(INTERRUPT_GENERATOR, generator);
    return OTF2_CALLBACK_SUCCESS;
}

static bool has_process_id(const OTF2_AttributeList *attributes)
{
    const GPtrArray *defined = all_definitions(ATTRIBUTE);
    for (guint id = 0; attributes && id < defined->len; id++) {
        const struct typed_name *attribute = defined->pdata[id];
        if (strcmp(attribute->name, "ProcessId") == 0 && attribute->type == OTF2_TYPE_UINT64 &&
            OTF2_AttributeList_TestAttributeByID(attributes, id))
            return true;
    }
    return false;
}

static void check_on_process(const struct walk *walk)
{
    if (walk->location->group->type != OTF2_LOCATION_GROUP_TYPE_PROCESS)
        report("program-pairing", "\"%s\" is no process", walk->location->group->name);
}

static OTF2_CallbackCode on_program_begin(EVENT_PARAMETERS, OTF2_StringRef name, uint32_t count,
                                          const OTF2_StringRef *arguments)
{
    struct walk *walk = BEGIN_EVENT("ProgramBegin");
    check_on_process(walk);
    resolve_optional_string(name);
    for (uint32_t i = 0; i < count; i++)
        resolve_string(arguments[i]);
    if (walk->exact && !has_process_id(attributes))
        report("process-id", "the UINT64 attribute ProcessId is missing");
    walk->process->program_begins++;
    walk->process->program_begin_time = time;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_program_end(EVENT_PARAMETERS, G_GNUC_UNUSED int64_t exit_status)
{
    struct walk *walk = BEGIN_EVENT("ProgramEnd");
    check_on_process(walk);
    walk->process->program_ends++;
    walk->process->program_end_time = time;
    return OTF2_CALLBACK_SUCCESS;
}

void set_region_event_callbacks(OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(callbacks, on_context_enter);
    OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(callbacks, on_context_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextSampleCallback(callbacks, on_context_sample);
    OTF2_EvtReaderCallbacks_SetProgramBeginCallback(callbacks, on_program_begin);
    OTF2_EvtReaderCallbacks_SetProgramEndCallback(callbacks, on_program_end);
}
