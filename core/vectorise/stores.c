/* Packs each 16 bytes that a trip stores. */
#include "core/vectorise/loop.h"

enum { MAX_CHANNELS = 4 };

/* The stream's first store by position, whose type the others must have. */
static access lowest_store(vector_loop *l, uint32_t number)
{
    access lowest = {0};
    for (const access *own = l->accesses.items; own < l->accesses.items + l->accesses.count; own++)
        if (own->stored && own->stream == number && (!lowest.stored || own->position < lowest.position))
            lowest = *own;
    return lowest;
}

/* A trip stores one unbroken stretch, and puts back what it finds in any gaps. */
static node_id *stored_elements(vector_loop *l, uint32_t number, access lowest)
{
    const stream *s = &l->streams[number];
    int64_t size = ir_types[lowest.type].size, count = trip_bytes(l, s) / size;
    node_id *lanes = ARENA_NEW(l->arena, node_id, (size_t)count);
    for (const access *own = l->accesses.items; own < l->accesses.items + l->accesses.count; own++) {
        int64_t distance = own->position - lowest.position;
        if (!own->stored || own->stream != number)
            continue;
        l->is_refused |= own->type != lowest.type || distance % size || distance / size >= count;
        if (l->is_refused)
            return lanes;
        lanes[distance / size] = own->stored;
    }
    for (int64_t i = 0; i < count; i++) {
        l->is_refused |= !lanes[i] && !s->may_trap;
        if (!lanes[i])
            lanes[i] =
                node_leaf(l, (node){IR_LOAD, lowest.type, .a = number, .value = lowest.position + i * size,
                                    .range = range_of_type(lowest.type)});
    }
    return lanes;
}

unsigned channels_of(vector_loop *l, uint32_t number)
{
    access lowest = lowest_store(l, number);
    const node_id *elements = stored_elements(l, number, lowest);
    int64_t count = trip_bytes(l, &l->streams[number]) / ir_types[lowest.type].size;
    for (unsigned channels = 1; channels <= MAX_CHANNELS; channels++) {
        int64_t i = channels;
        while (i < count && node_at(l, elements[i])->shape == node_at(l, elements[i - channels])->shape)
            i++;
        if (i == count && count % channels == 0)
            return channels;
    }
    return 1;
}

static void pack_stream(vector_loop *l, uint32_t number)
{
    access lowest = lowest_store(l, number);
    const node_id *elements = stored_elements(l, number, lowest);
    unsigned lanes = VECTOR_BYTES / ir_types[lowest.type].size;
    unsigned vectors = (unsigned)trip_bytes(l, &l->streams[number]) / VECTOR_BYTES;
    unsigned channels = l->is_planar ? channels_of(l, number) : 1;
    channels = vectors % channels ? 1 : channels;
    for (unsigned first = 0; first < vectors && !l->is_refused; first += channels) {
        pack_id planes[MAX_CHANNELS];
        for (unsigned channel = 0; channel < channels; channel++) {
            node_id plane[VECTOR_BYTES];
            for (unsigned i = 0; i < lanes; i++)
                plane[i] = elements[first * lanes + i * channels + channel];
            planes[channel] = pack_lanes(l, plane, lowest.type);
        }
        for (unsigned part = 0; part < channels; part++) {
            pack_store store = {number, lowest.position + (int64_t)(first + part) * VECTOR_BYTES,
                                channels == 1 ? planes[0]
                                              : pack_interleaved(l, planes, channels, lowest.type, part)};
            ARENA_PUSH(l->arena, l->stores, store);
            l->cost++;
        }
    }
}

void pack_stores(vector_loop *l)
{
    for (uint32_t i = 0; i < l->stream_count; i++) {
        stream *s = &l->streams[i];
        int64_t end = s->has_store ? lowest_store(l, i).position + trip_bytes(l, s) : s->high;
        s->high = end > s->high ? end : s->high;
    }
    for (uint32_t i = 0; i < l->stream_count && !l->is_refused; i++)
        if (l->streams[i].has_store)
            pack_stream(l, i);
}
