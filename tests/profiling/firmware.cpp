// Calls the hooks in the order of Arm's inference runner, with invented counts.

#include <ethosu_profiler_impl.hpp>

static void job(ethosu_profiler_context *ctx, uint64_t cycles, uint32_t active) {
    ethosu_profiler_start(ctx);
    ethosu_profiler_end(ctx);
    if (cycles) {
        ethosu_profiler_add_to_pmu_cycles(ctx, cycles);
    }
    const uint32_t counts[] = {active, 0, 7, 0};
    for (uint32_t slot = 0; slot < 4; slot++) {
        ethosu_profiler_add_to_pmu_event(ctx, slot, counts[slot]);
    }
    ethosu_profiler_add_to_pmu_event(ctx, 99, 1);
}

int main() {
    struct Job {
        Job() : context({}) {}
        ethosu_profiler_context context;
    } request;
    ethosu_profiler_context *ctx = &request.context;

    job(ctx, 5000000000, 4000000000);
    job(ctx, 5000000001, 4000000000);
    const bool summed = ethosu_profiler_get_pmu_cycles(ctx) == 10000000001;
    ethosu_profiler_report(ctx);

    ethosu_profiler_reset(ctx);
    job(ctx, 9000000000, 100);
    ethosu_profiler_report(ctx);

    // An inference that failed in its second job.
    ethosu_profiler_reset(ctx);
    job(ctx, 1, 1);
    ethosu_profiler_start(ctx);
    ethosu_profiler_report(ctx);

    // Another model, with the cycle counter off.
    ethosu_profiler_reset(ctx);
    ctx->model = "asr";
    ctx->events[0] = "ETHOSU_PMU_NPU_IDLE";
    job(ctx, 0, 42);
    ethosu_profiler_report(ctx);
    return summed ? 0 : 1;
}
