#include "lib/engine/queue/job_index.h"

const Fit *fit_boundless(void)
{
    static const FitStep step = {0, {{INT64_MAX, INT64_MAX, INT64_MAX, INT64_MAX}}};
    static const Fit fit = {.items = (FitStep *)&step, .count = 1};
    return &fit;
}

/* Corners */

static bool is_within(const Shape *small, const Shape *large)
{
    return small->time_limit <= large->time_limit && resources_fit(&small->size, &large->size);
}

/* 0 for equal amounts, and nearer to 1 the more their ratio differs from 1. */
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

static void corners_add(Corners *corners, const Shape *shape);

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

static void corners_add(Corners *corners, const Shape *shape)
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

void corners_clear(Corners *corners)
{
    corners->count = 0;
    corners->mask = (ShapeMask){0};
}

void corners_add_job(Corners *corners, const Job *job)
{
    corners_add(corners, &job->shape);
    shape_mask_set(&corners->mask, job->position.shape_bit, true);
}

void corners_add_all(Corners *corners, const Corners *others)
{
    for (size_t i = 0; i < others->count; i++) {
        corners_add(corners, &others->shapes[i]);
    }
    for (size_t i = 0; i < COUNT_OF(others->mask.words); i++) {
        corners->mask.words[i] |= others->mask.words[i];
    }
}

static bool has_wanted_bit(const ShapeMask *mask, const Fit *fit)
{
    uint64_t wanted = 0;
    for (size_t i = 0; i < COUNT_OF(mask->words); i++) {
        uint64_t admitted = fit->shapes != NULL ? fit->shapes->mask.words[i] : UINT64_MAX;
        wanted |= mask->words[i] & admitted & ~(fit->skipped != NULL ? fit->skipped->words[i] : 0);
    }
    return wanted != 0;
}

bool corners_may_fit(const Corners *corners, const Fit *fit)
{
    if ((fit->shapes != NULL || fit->skipped != NULL) && !has_wanted_bit(&corners->mask, fit)) {
        return false;
    }
    for (size_t i = 0; i < corners->count; i++) {
        if (fit_admits(fit, &corners->shapes[i])) {
            return true;
        }
    }
    return false;
}

/* The tree */

enum {
    PAGE_SLOTS = 32,
    SLOTS_ADDED = 8, /* a page grows by this many, since most indexes have few jobs */
};

typedef struct IndexPage Page;

/* In an inner page, all keys beneath a slot are at least the slot's key, except in the first
 * slot. */
typedef struct {
    IndexKey key;
    union {
        Job *job;
        Page *page;
    };
} Slot;

/* A page is freed when it is empty. Pages are never merged, because most jobs leave from the
 * front. */
struct IndexPage {
    bool is_leaf;
    bool is_loose; /* the corners may still include jobs that have left */
    uint16_t capacity;
    size_t count;
    Corners corners;
    Slot slots[];
};

static Page *page_create(bool is_leaf, size_t capacity)
{
    Page *page = memory_new(1, sizeof(*page) + capacity * sizeof(Slot));
    page->is_leaf = is_leaf;
    page->capacity = (uint16_t)capacity;
    return page;
}

/* Makes sure that the page has a free slot, unless it is at PAGE_SLOTS. The page may move. */
static Page *page_grow(Page *page)
{
    if (page->count < page->capacity || page->capacity == PAGE_SLOTS) {
        return page;
    }
    Page *larger = page_create(page->is_leaf, page->capacity + SLOTS_ADDED);
    larger->is_loose = page->is_loose;
    larger->count = page->count;
    larger->corners = page->corners;
    memcpy(larger->slots, page->slots, page->count * sizeof(Slot));
    free(page);
    return larger;
}

/* In a leaf, the number of slots up to `key`. In an inner page, one past the slot that holds it. */
static size_t position_after(const Page *page, const IndexKey *key)
{
    size_t low = page->is_leaf ? 0 : 1;
    size_t high = page->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (index_key_compare(&page->slots[middle].key, key) <= 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void tighten_corners(Page *page)
{
    page->is_loose = false;
    corners_clear(&page->corners);
    for (size_t i = 0; i < page->count; i++) {
        if (page->is_leaf) {
            corners_add_job(&page->corners, page->slots[i].job);
            continue;
        }
        Page *child = page->slots[i].page;
        if (child->is_loose) {
            tighten_corners(child);
        }
        corners_add_all(&page->corners, &child->corners);
    }
}

static void put_slot(Page *page, size_t position, Slot slot)
{
    memmove(&page->slots[position + 1], &page->slots[position],
            (page->count - position) * sizeof(Slot));
    page->slots[position] = slot;
    page->count++;
}

/* Returns the new page on the right if `page` had to be split. */
static Page *add_slot(Page *page, size_t position, Slot slot, bool ends_index)
{
    if (page->count < PAGE_SLOTS) {
        put_slot(page, position, slot);
        return NULL;
    }
    /* Most jobs arrive in key order, so a split at the end of the index keeps the left page full. A
     * split elsewhere halves the page, or else jobs that arrive in reverse order would get a page
     * each. */
    size_t kept = ends_index ? PAGE_SLOTS : PAGE_SLOTS / 2;
    Page *right = page_create(page->is_leaf, PAGE_SLOTS - kept + SLOTS_ADDED);
    right->count = PAGE_SLOTS - kept;
    memcpy(right->slots, page->slots + kept, right->count * sizeof(Slot));
    page->count = kept;
    if (position < kept) {
        put_slot(page, position, slot);
    } else {
        put_slot(right, position - kept, slot);
    }
    tighten_corners(page);
    tighten_corners(right);
    return right;
}

static Slot slot_for_page(Page *page)
{
    return (Slot){.key = page->slots[0].key, .page = page};
}

/* `is_last` says that no page lies to the right of this one. */
static Page *page_insert(Page *page, Slot slot, bool is_last)
{
    corners_add_job(&page->corners, slot.job);
    size_t position = position_after(page, &slot.key);
    bool ends_index = is_last && position == page->count;
    if (page->is_leaf) {
        return add_slot(page, position, slot, ends_index);
    }
    Slot *child = &page->slots[position - 1];
    child->page = page_grow(child->page);
    Page *split = page_insert(child->page, slot, ends_index);
    return split != NULL ? add_slot(page, position, slot_for_page(split), ends_index) : NULL;
}

void job_index_insert(JobIndex *index, IndexKey key, Job *job)
{
    index->root = index->root != NULL ? page_grow(index->root) : page_create(true, SLOTS_ADDED);
    Page *split = page_insert(index->root, (Slot){.key = key, .job = job}, true);
    if (split != NULL) {
        Page *root = page_create(false, SLOTS_ADDED);
        put_slot(root, 0, slot_for_page(index->root));
        put_slot(root, 1, slot_for_page(split));
        tighten_corners(root);
        index->root = root;
    }
}

static void page_remove(Page *page, const IndexKey *key)
{
    size_t position = position_after(page, key) - 1;
    page->is_loose = true;
    if (!page->is_leaf) {
        Page *child = page->slots[position].page;
        page_remove(child, key);
        if (child->count > 0) {
            return;
        }
        free(child);
    }
    page->count--;
    memmove(&page->slots[position], &page->slots[position + 1],
            (page->count - position) * sizeof(Slot));
}

void job_index_remove(JobIndex *index, IndexKey key)
{
    Page *root = index->root;
    page_remove(root, &key);
    while (!root->is_leaf && root->count == 1) {
        Page *only_child = root->slots[0].page;
        free(root);
        root = only_child;
    }
    if (root->count == 0) {
        free(root);
        root = NULL;
    }
    index->root = root;
}

static const Slot *page_search(Page *page, const IndexKey *after, const Fit *fit, size_t *steps)
{
    (*steps)++;
    if (fit != NULL && !corners_may_fit(&page->corners, fit)) {
        return NULL;
    }
    size_t position = position_after(page, after);
    if (page->is_leaf) {
        for (size_t i = position; i < page->count; i++) {
            (*steps)++;
            if (fit == NULL || fit_admits_job(fit, page->slots[i].job)) {
                return &page->slots[i];
            }
        }
    } else {
        for (size_t i = position - 1; i < page->count; i++) {
            const Slot *found = page_search(page->slots[i].page, after, fit, steps);
            if (found != NULL) {
                return found;
            }
        }
    }
    if (fit != NULL && page->is_loose) {
        tighten_corners(page);
    }
    return NULL;
}

Job *job_index_next(JobIndex *index, IndexKey *key, const Fit *fit, size_t *steps)
{
    const Slot *found = index->root != NULL ? page_search(index->root, key, fit, steps) : NULL;
    if (found == NULL) {
        return NULL;
    }
    *key = found->key;
    return found->job;
}

IndexKey job_index_first_key(const JobIndex *index)
{
    const Page *page = index->root;
    while (!page->is_leaf) {
        page = page->slots[0].page;
    }
    return page->slots[0].key;
}

const Corners *job_index_corners(const JobIndex *index)
{
    return &index->root->corners;
}

static void page_free(Page *page)
{
    for (size_t i = 0; !page->is_leaf && i < page->count; i++) {
        page_free(page->slots[i].page);
    }
    free(page);
}

void job_index_free(JobIndex *index)
{
    if (index->root != NULL) {
        page_free(index->root);
        index->root = NULL;
    }
}
