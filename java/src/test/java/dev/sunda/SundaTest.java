package dev.sunda;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import java.util.Properties;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Arguments, settings and counters, as the public API shows them. */
class SundaTest {
    private static final IntConsumer NEVER = i -> fail("item " + i + " ran");

    private final Properties original = System.getProperties();

    @BeforeEach
    void useScratchProperties() {
        System.setProperties((Properties) original.clone());
        System.setProperty("sunda.strict", "true");
    }

    @AfterEach
    void restoreProperties() {
        System.setProperties(original);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 0, -1})
    void aNullBodyIsRefusedWhateverTheCount(int count) {
        assertThrows(NullPointerException.class, () -> Sunda.forEach(count, null));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, -1, Integer.MIN_VALUE})
    void anEmptyRangeRunsAndCountsNothing(int count) {
        String before = Sunda.statistics().toString();
        Sunda.forEach(count, NEVER);
        assertEquals(before, Sunda.statistics().toString());
    }

    @Test
    void settingsAreReadAtEveryLaunch() {
        System.setProperty("sunda.device", "jvm");
        Sunda.forEach(1, i -> {});
        System.setProperty("sunda.device", "gpu");
        assertThrows(IllegalArgumentException.class, () -> Sunda.forEach(1, NEVER));
    }

    @Test
    void strictModeRefusesAnAbsentDevice() {
        System.setProperty("sunda.device", "ptx:99");
        OffloadException refusal = assertThrows(OffloadException.class, () -> Sunda.forEach(1, NEVER));
        assertTrue(refusal.getMessage().startsWith("the ptx device is not initialised: "), refusal.getMessage());
    }

    @ParameterizedTest
    @ValueSource(strings = {"jvm", "cpu"})
    void aLaunchIsCountedOnItsDeviceAlone(String device) {
        System.setProperty("sunda.device", device);
        int[] out = new int[300];
        Statistics before = Sunda.statistics();
        Sunda.forEach(out.length, i -> out[i] = i);
        Statistics after = Sunda.statistics();
        for (String kind : new String[] {"CPU", "ptx", "Hsail", "jVm"}) {
            int launches = kind.equalsIgnoreCase(device) ? 1 : 0;
            assertEquals(launches, after.launches(kind) - before.launches(kind), kind);
            assertEquals(launches * out.length, after.items(kind) - before.items(kind), kind);
        }
    }

    @Test
    void aLambdaIsCompiledOnceForAllItsLaunches() {
        System.setProperty("sunda.device", "cpu");
        Statistics before = Sunda.statistics();
        for (int length = 1; length < 100; length += 33) {
            int[] out = new int[length];
            Sunda.forEach(length, i -> out[i] = i);
        }
        Statistics after = Sunda.statistics();
        assertEquals(1, after.kernelsCompiled() - before.kernelsCompiled());
        assertTrue(after.compileTime().compareTo(before.compileTime()) > 0);
    }
}
