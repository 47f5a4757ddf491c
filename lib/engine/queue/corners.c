#include "lib/engine/queue/corners.h"

static bool is_within(const Shape *small, const Shape *large)
{
    return small->time_limit <= large->time_limit && resources_fit(&small->size, &large->size);
}

/* 0 for equal amounts, and nearer to 1 the larger their ratio. */
static double relative_gap(int64_t a, int64_t b)
{
    return a == b ? 0 : (double)llabs(a - b) / (double)(a + b);
}

static double shape_distance(const Shape *a, const Shape *b)
{
    double distance = relative_gap(a->time_limit, b->time_limit);
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        distance += relative_gap(a->size.of[i], b->size.of[i]);
    }
    return distance;
}

static void remove_corner(Corners *corners, size_t position)
{
    corners->shapes[position] = corners->shapes[--corners->count];
}

static void merge_closest(Corners *corners)
{
    size_t first = 0;
    size_t second = 1;
    double closest = shape_distance(&corners->shapes[0], &corners->shapes[1]);
    for (size_t i = 0; i < corners->count; i++) {
        for (size_t j = i + 1; j < corners->count; j++) {
            double distance = shape_distance(&corners->shapes[i], &corners->shapes[j]);
            if (distance < closest) {
                closest = distance;
                first = i;
                second = j;
            }
        }
    }
    Shape merged = corners->shapes[first];
    resources_lower_to(&merged.size, &corners->shapes[second].size);
    merged.time_limit = amount_min(merged.time_limit, corners->shapes[second].time_limit);
    remove_corner(corners, second);
    remove_corner(corners, first);
    corners_add(corners, &merged);
}

void corners_add(Corners *corners, const Shape *shape)
{
    for (size_t i = 0; i < corners->count; i++) {
        if (is_within(&corners->shapes[i], shape)) {
            return;
        }
    }
    for (size_t i = corners->count; i > 0; i--) {
        if (is_within(shape, &corners->shapes[i - 1])) {
            remove_corner(corners, i - 1);
        }
    }
    corners->shapes[corners->count++] = *shape;
    if (corners->count > CORNER_COUNT_MAX) {
        merge_closest(corners);
    }
}

void corners_add_all(Corners *corners, const Corners *others)
{
    for (size_t i = 0; i < others->count; i++) {
        corners_add(corners, &others->shapes[i]);
    }
}

bool corners_may_fit(const Corners *corners, const Fit *fit)
{
    for (size_t i = 0; i < corners->count; i++) {
        if (fit_admits(fit, &corners->shapes[i])) {
            return true;
        }
    }
    return false;
}
