// Arm's ethosu_profiler_* hooks, filled in to print a report that `benchbook ingest` reads.
// These definitions replace Arm's weak ones. They allocate nothing and keep no global state.

#include "ethosu_profiler_impl.hpp"

#include <stdio.h>

__attribute__((weak)) void ethosu_profiler_write(const char *text) {
    printf("%s", text);
}

namespace {

// Small C libraries have no %llu.
void write_number(uint64_t number) {
    char digits[21] = {};
    char *first = digits + sizeof digits - 1;
    do {
        *--first = static_cast<char>('0' + number % 10);
        number /= 10;
    } while (number != 0);
    ethosu_profiler_write(first);
}

void write_figure(const char *label, uint64_t figure) {
    ethosu_profiler_write(label);
    write_number(figure);
    ethosu_profiler_write("\n");
}

void write_slots(const ethosu_profiler_context &ctx) {
    for (uint32_t slot = 0; slot < ETHOSU_PROFILER_SLOTS; slot++) {
        if ((ctx.totals.slots_read >> slot) & 1) {
            ethosu_profiler_write("ethosu_pmu_cntr");
            write_number(slot);
            write_figure(" : ", ctx.totals.counts[slot]);
        }
    }
}

// A slot with no name keeps its place in the list.
void write_events(const ethosu_profiler_context &ctx) {
    uint32_t listed = ETHOSU_PROFILER_SLOTS;
    while (listed > 0 && !ctx.events[listed - 1]) {
        listed--;
    }
    for (uint32_t slot = 0; slot < listed; slot++) {
        ethosu_profiler_write(slot == 0 ? "Ethos-U PMU Events:[" : ", ");
        ethosu_profiler_write(ctx.events[slot] ? ctx.events[slot] : "");
    }
    if (listed > 0) {
        ethosu_profiler_write("]\n");
    }
}

} // namespace

void ethosu_profiler_start(struct ethosu_profiler_context *ctx) {
    ctx->totals.jobs_started++;
}

void ethosu_profiler_end(struct ethosu_profiler_context *ctx) {
    ctx->totals.jobs_ended++;
}

void ethosu_profiler_reset(struct ethosu_profiler_context *ctx) {
    ctx->totals = {};
}

uint64_t ethosu_profiler_get_pmu_cycles(struct ethosu_profiler_context *ctx) {
    return ctx->totals.cycles;
}

void ethosu_profiler_add_to_pmu_cycles(struct ethosu_profiler_context *ctx, uint64_t cycles) {
    ctx->totals.cycles += cycles;
    ctx->totals.cycles_read = true;
}

void ethosu_profiler_add_to_pmu_event(struct ethosu_profiler_context *ctx, uint32_t index,
                                      uint32_t value) {
    if (index < ETHOSU_PROFILER_SLOTS) {
        ctx->totals.counts[index] += value;
        ctx->totals.slots_read |= 1U << index;
    }
}

void ethosu_profiler_report(struct ethosu_profiler_context *ctx) {
    const auto &totals = ctx->totals;
    // The runner also reports a failed inference, whose few cycles would pass for a speed-up.
    if (totals.jobs_ended == 0 || totals.jobs_ended != totals.jobs_started) {
        ethosu_profiler_write("ethosu_profiler: no report, since the NPU did not finish a job\n");
        return;
    }
    if (ctx->model) {
        ethosu_profiler_write("Running inference job: ");
        ethosu_profiler_write(ctx->model);
        ethosu_profiler_write("\n");
    }
    ethosu_profiler_write("Ethos-U PMU report:\n");
    write_figure("NPU delegations: ", totals.jobs_ended);
    if (totals.cycles_read) {
        write_figure("ethosu_pmu_cycle_cntr : ", totals.cycles);
    }
    write_slots(*ctx);
    write_events(*ctx);
}
