package dev.sunda.behaviour.arithmetic;

import static dev.sunda.behaviour.harness.Samples.doubles;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.behaviour.harness.Usage;
import dev.sunda.internal.auto.ChosenByAuto;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** Under {@code -Dsunda.math=jvm}, a device gives the JVM's bits or is not given the lambda. */
@Tag("behaviour")
@Tag("every-device")
class MathOfTheJvmTest {
    private static final int ITEMS = 1000;

    private static Case exponentials() {
        double[] x = doubles(ITEMS);
        return Case.of(ITEMS, i -> x[i] = Math.exp(x[i]), x);
    }

    @OnEveryDevice
    void aGpuRefusesWhatOnlyTheHostCanCompute(Device device) {
        Device.withProperty("sunda.math", "jvm", () -> {
            if (!device.compiles() || device.name().equals("cpu")) {
                Oracle.check(device, MathOfTheJvmTest::exponentials);
                return;
            }
            String message = Oracle.refusal(device, exponentials());
            assertTrue(message.contains("Math.exp") && message.contains("MathOfTheJvmTest.java:"), message);
            Oracle.checkFallsBack(device, MathOfTheJvmTest::exponentials);
            checkAsChosenByAuto(device);
        });
    }

    private static void checkAsChosenByAuto(Device gpu) {
        Case expected = exponentials(), launched = exponentials();
        IntStream.range(0, ITEMS).forEach(expected.body());
        Usage usage = Usage.of(gpu, () -> gpu.select(false, () -> ChosenByAuto.forEach(ITEMS, launched.body())));
        assertArrayEquals((double[]) expected.outputs().get(0), (double[]) launched.outputs().get(0));
        assertEquals(0, usage.items());
    }

    /** {@code hypot} is bytecode on every JDK. */
    @OnEveryDevice
    void everyDeviceTakesWhatIsExact(Device device) {
        Device.withProperty("sunda.math", "jvm", () -> Oracle.check(device, () -> {
            double[] x = doubles(ITEMS), out = new double[4 * ITEMS];
            return Case.of(ITEMS, i -> {
                out[4 * i] = Math.pow(x[i], 2);
                out[4 * i + 1] = Math.pow(x[i], 0.5);
                out[4 * i + 2] = Math.hypot(x[i], i);
                out[4 * i + 3] = x[i] / Math.log(2) + Math.sin(1e22);
            }, out);
        }));
    }
}
