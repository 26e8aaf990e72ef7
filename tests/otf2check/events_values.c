/* Events that only state a value: metrics, parameters and the measurement's own state. */
#include "read_events.h"
#include "report.h"

#include <string.h>

static OTF2_CallbackCode on_metric(EVENT_PARAMETERS, OTF2_MetricRef id, uint8_t count, const OTF2_Type *types,
                                   G_GNUC_UNUSED const OTF2_MetricValue *values)
{
    BEGIN_EVENT("Metric");
    const struct metric *metric = resolve(METRIC, id);
    if (metric &&
        (count != metric->member_count || (count > 0 && memcmp(types, metric->member_types, count) != 0)))
        report("metric-values", "the values differ in number or type from the members of metric %u", id);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode check_parameter(OTF2_ParameterRef id, OTF2_Type type)
{
    const struct typed_name *parameter = resolve(PARAMETER, id);
    if (parameter && parameter->type != type)
        report("parameter-type", "\"%s\" is defined with another type", parameter->name);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(EVENT_PARAMETERS, OTF2_ParameterRef parameter, OTF2_StringRef value)
{
    BEGIN_EVENT("ParameterString");
    resolve_string(value);
    return check_parameter(parameter, OTF2_TYPE_STRING);
}

static OTF2_CallbackCode on_signed(EVENT_PARAMETERS, OTF2_ParameterRef parameter, G_GNUC_UNUSED int64_t value)
{
    BEGIN_EVENT("ParameterInt");
    return check_parameter(parameter, OTF2_TYPE_INT64);
}

static OTF2_CallbackCode on_unsigned(EVENT_PARAMETERS, OTF2_ParameterRef parameter,
                                     G_GNUC_UNUSED uint64_t value)
{
    BEGIN_EVENT("ParameterUnsignedInt");
    return check_parameter(parameter, OTF2_TYPE_UINT64);
}

static OTF2_CallbackCode on_buffer_flush(EVENT_PARAMETERS, G_GNUC_UNUSED OTF2_TimeStamp stop_time)
{
    BEGIN_EVENT("BufferFlush");
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_measurement_switch(EVENT_PARAMETERS, G_GNUC_UNUSED OTF2_MeasurementMode mode)
{
    BEGIN_EVENT("MeasurementOnOff");
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_unknown(EVENT_PARAMETERS)
{
    BEGIN_EVENT("unknown record");
    report("unknown-record", "this libotf2 does not know the record, so nothing vouches for it");
    return OTF2_CALLBACK_SUCCESS;
}

void set_value_event_callbacks(OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReaderCallbacks_SetMetricCallback(callbacks, on_metric);
    OTF2_EvtReaderCallbacks_SetParameterStringCallback(callbacks, on_string);
    OTF2_EvtReaderCallbacks_SetParameterIntCallback(callbacks, on_signed);
    OTF2_EvtReaderCallbacks_SetParameterUnsignedIntCallback(callbacks, on_unsigned);
    OTF2_EvtReaderCallbacks_SetBufferFlushCallback(callbacks, on_buffer_flush);
    OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(callbacks, on_measurement_switch);
    OTF2_EvtReaderCallbacks_SetUnknownCallback(callbacks, on_unknown);
}
