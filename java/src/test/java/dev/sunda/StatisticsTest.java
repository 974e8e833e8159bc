package dev.sunda;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Usage;
import dev.sunda.internal.Native;
import dev.sunda.internal.report.Counters;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StatisticsTest {
    private final Statistics statistics = new Statistics(counters());

    private static long[] counters() {
        long[] counters = new long[Counters.snapshot().length];
        counters[Native.CPU_LAUNCHES] = 2;
        counters[Native.CPU_ITEMS] = 3000;
        counters[Counters.OF_JVM_LAUNCHES] = 1;
        counters[Counters.OF_JVM_ITEMS] = 40;
        counters[Native.ITEMS_HANDED_BACK] = 5;
        counters[Native.KERNELS_COMPILED] = 6;
        counters[Native.COMPILE_NANOS] = 70_000_000;
        return counters;
    }

    @ParameterizedTest
    @ValueSource(strings = {"gpu", "auto", "ptx:0", ""})
    void anUnknownKindOfDeviceListsTheValidOnes(String name) {
        String expected = "unknown kind of device \"" + name + "\"; the valid ones are [cpu, ptx, hsail, jvm]";
        assertEquals(expected, assertThrows(IllegalArgumentException.class, () -> statistics.items(name)).getMessage());
        assertThrows(IllegalArgumentException.class, () -> statistics.launches(name));
    }

    @Test
    void onlyTheItemsWhoseMapRanOnADeviceCountForIt() {
        int[] runs = new int[5000];
        Device cpu = new Device("cpu");
        Usage compiled =
                Usage.of(cpu, () -> cpu.select(true, () -> Sunda.reduceInt(5000, 0, i -> runs[i]++, Math::max)));
        assertEquals(5000, compiled.items());
        Usage refused = Usage.of(cpu, () -> cpu.select(false, () -> Sunda.reduceInt(5000, 0, i -> {
            synchronized (runs) {
                return i;
            }
        }, Math::max)));
        assertEquals(0, refused.items() + refused.launches());
    }

    @Test
    void theTextLeavesOutIdleDevices() {
        assertEquals(
                "Statistics[cpu: 3000 item(s) in 2 launch(es), jvm: 40 item(s) in 1 launch(es), "
                        + "5 item(s) handed back, 6 kernel(s) compiled in 70 ms]",
                statistics.toString());
    }
}
