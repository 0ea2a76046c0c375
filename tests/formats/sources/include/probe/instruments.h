#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace probe {

/// Something that takes readings around a piece of work.
class Instrument {
public:
    /// Readings by name.
    using Readings = std::map<std::string, double>;

    /// How a reading is scaled.
    enum class Scale : std::uint8_t {
        None,    ///< As counted.
        Kilo = 3 ///< In thousands.
    };

    virtual ~Instrument() = default;

    /// Begins to measure.
    virtual void start() = 0;

    /// Gives what was measured.
    virtual Readings readings() const { return {}; }

protected:
    Scale scale_ = Scale::None; ///< Applied to each reading.
};

/**
 * @brief Counts cycles with the **PMU**, where 2 * n < limit.
 *
 * Call `start()` first, as for any Instrument. See
 * [the manual](https://example.org/pmu).
 *
 * - It needs @c perf_event_open.
 * - It counts _user_ code:
 *   1. in this thread
 *   2. in its children
 *
 * @code{.cpp}
 * CycleCounter counter(0);
 * if (a < b) counter.start();
 * @endcode
 *
 * | Core | Width |
 * |------|-------|
 * | big  | 64    |
 *
 * @warning Not safe across threads.
 * @deprecated Use a sampler.
 */
class CycleCounter final : public Instrument {
public:
    /// Opens the counter.
    /// @param[in] core The core to watch.
    /// @throws std::runtime_error If the kernel refuses.
    explicit CycleCounter(int core = 0);

    void start() override;

    /// Whether this machine has a PMU.
    /// @return False in most virtual machines.
    static bool available() noexcept;

    /// Reads the count as another type.
    template <typename T, int Shift = 0>
    T as() const { return T(count_ >> Shift); }

    /// One overflow of the counter.
    struct Overflow {
        int core;
    };

    static constexpr int slots = 6; ///< How many events fit at once.

private:
    friend class Tester;
    typedef void (*Handler)(int);
    std::uint64_t count_; ///< Cycles so far.
};

/// Keeps the last readings.
template <typename T>
class Window {};

/// Reads a thermometer, in °C.
class HeatCounter : public Instrument, private Window<float> {
public:
    void start() final;
};

} // namespace probe
