package dev.sunda.hsail;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Usage;
import dev.sunda.internal.auto.ChosenByAuto;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An HSA device works on Java's own arrays, so {@code auto} gives it only what the CPU could take over. */
@Tag("hsail-only")
class AutoOnHsaTest {
    private static final Device HSAIL = new Device("hsail");
    private static final int ITEMS = 1000;

    private static long itemsOnHsa(IntConsumer body) {
        return Usage.of(HSAIL, () -> HSAIL.select(true, () -> ChosenByAuto.forEach(ITEMS, body))).items();
    }

    @Test
    void theCpuRunsWhatCouldNotBeRepeatedOrMightNotEnd() {
        int[] in = new int[ITEMS], out = new int[ITEMS];
        HSAIL.forEach(1, i -> in[i] = 0);
        assertEquals(ITEMS, itemsOnHsa(i -> out[i] = in[i] + i));
        assertEquals(0, itemsOnHsa(i -> out[i] += i));
        assertEquals(14, out[7]);
        assertEquals(0, itemsOnHsa(i -> {
            int steps = 0;
            for (long n = i + 1; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) steps++;
            out[i] = steps;
        }));
        assertEquals(111, out[26]);
    }
}
