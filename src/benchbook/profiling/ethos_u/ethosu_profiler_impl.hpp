// The context of Arm's ethosu_profiler_* hooks. Arm's ethosu_profiler.hpp includes this file
// when it is on the include path.

#pragma once

#include <stdint.h>

// Arm's runner makes each context itself and tells it no names, so the build can give them:
//   -DETHOSU_PROFILER_MODEL='"kws"' -DETHOSU_PROFILER_EVENTS='"NPU_ACTIVE","MAC_ACTIVE"'
// Every file that includes this one must see the same two definitions.
#ifndef ETHOSU_PROFILER_MODEL
#define ETHOSU_PROFILER_MODEL nullptr
#endif
#ifndef ETHOSU_PROFILER_EVENTS
#define ETHOSU_PROFILER_EVENTS nullptr
#endif

// The Ethos-U85 has eight slots, and the U55 and U65 have four.
constexpr uint32_t ETHOSU_PROFILER_SLOTS = 8;

// The totals of one inference, which may hold several NPU jobs.
struct ethosu_profiler_context {
    // The names are not copied, and a reset keeps them.
    const char *model = ETHOSU_PROFILER_MODEL;
    const char *events[ETHOSU_PROFILER_SLOTS] = {ETHOSU_PROFILER_EVENTS};

    struct Totals {
        uint64_t cycles;
        uint64_t counts[ETHOSU_PROFILER_SLOTS];
        uint32_t slots_read; // One bit for each slot
        uint32_t jobs_started;
        uint32_t jobs_ended;
        bool cycles_read;
    } totals = {};
};

// As Arm declares them, for firmware that does without its header.
void ethosu_profiler_start(struct ethosu_profiler_context *ctx);
void ethosu_profiler_end(struct ethosu_profiler_context *ctx);
void ethosu_profiler_reset(struct ethosu_profiler_context *ctx);
uint64_t ethosu_profiler_get_pmu_cycles(struct ethosu_profiler_context *ctx);
void ethosu_profiler_add_to_pmu_cycles(struct ethosu_profiler_context *ctx, uint64_t cycles);
void ethosu_profiler_add_to_pmu_event(struct ethosu_profiler_context *ctx, uint32_t index,
                                      uint32_t value);
void ethosu_profiler_report(struct ethosu_profiler_context *ctx);

// Where the report goes. It is weak and uses printf: define your own to write to a UART.
void ethosu_profiler_write(const char *text);
