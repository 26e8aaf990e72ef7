#include "tracer/core/counters.h"

#include "tracer/core/process.h"
#include "tracer/core/store.h"

static struct counters {
    uint32_t epoch;
    uint32_t count;
    struct reef_thread *lanes[2]; // by is_late
} counters;

static struct reef_thread *lane_of(struct reef_series *series, uint64_t ticks)
{
    if (counters.epoch != reef_trace_epoch)
        counters = (struct counters){.epoch = reef_trace_epoch};
    struct reef_thread **lane = &counters.lanes[series->is_late];
    if (!*lane && (*lane = reef_side_lane_new(REEF_LOCATION_COUNTERS)) && ticks)
        reef_block_start((*lane)->buffer.block, (*lane)->location, REEF_SOURCE_INLINE, 0, ticks, NULL, 0);
    if (*lane && series->epoch != reef_trace_epoch) {
        series->epoch = reef_trace_epoch;
        series->id = counters.count++;
        reef_define(REEF_DEFINE_COUNTER,
                    REEF_NUMBERS(series->id, (*lane)->location, series->device, series->mode),
                    REEF_TEXTS(series->name, series->unit, series->description));
    }
    return *lane;
}

void reef_series_add(struct reef_series *series, uint64_t ticks, uint64_t value,
                     const struct reef_annotation *annotations, size_t annotation_count)
{
    reef_lock();
    struct reef_thread *lane = reef_process_is_traced() ? lane_of(series, ticks) : NULL;
    if (lane) {
        struct reef_pen pen = reef_thread_pen(lane, ticks ? ticks : reef_ticks());
        if (annotation_count > 0) {
            uint8_t *list = reef_pen_attributes(&pen);
            for (size_t i = 0; i < annotation_count; i++)
                reef_pen_attribute(&pen, list, annotations[i].id, annotations[i].value);
            reef_pen_end(&pen, list);
        }
        REEF_WRITE(&pen, REEF_METRIC, series->id, 1, OTF2_TYPE_UINT64, value);
        reef_pen_commit(&pen);
    }
    reef_unlock();
}
