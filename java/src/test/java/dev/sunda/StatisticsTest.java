package dev.sunda;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.report.Counters.Snapshot;
import dev.sunda.internal.report.Counters.Usage;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StatisticsTest {
    private final Statistics statistics = new Statistics(new Snapshot(
            Map.of(DeviceKind.CPU, new Usage(2, 3000), DeviceKind.JVM, new Usage(1, 40)), 5, 6, Duration.ofMillis(70)));

    @ParameterizedTest
    @ValueSource(strings = {"gpu", "auto", "ptx:0", ""})
    void anUnknownKindOfDeviceListsTheValidOnes(String name) {
        String expected = "unknown kind of device \"" + name + "\"; the valid ones are [cpu, ptx, hsail, jvm]";
        assertEquals(expected, assertThrows(IllegalArgumentException.class, () -> statistics.items(name)).getMessage());
        assertThrows(IllegalArgumentException.class, () -> statistics.launches(name));
    }

    @Test
    void theTextLeavesOutIdleDevices() {
        assertEquals(
                "Statistics[cpu: 3000 item(s) in 2 launch(es), jvm: 40 item(s) in 1 launch(es), "
                        + "5 item(s) handed back, 6 kernel(s) compiled in 70 ms]",
                statistics.toString());
    }
}
