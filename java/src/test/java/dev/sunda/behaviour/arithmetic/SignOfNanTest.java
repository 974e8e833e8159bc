package dev.sunda.behaviour.arithmetic;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.OnEveryDevice;
import org.junit.jupiter.api.Tag;

/** Compiled Java changes only the sign bit in {@code abs} and in negation, and {@code copySign} shows that of a NaN. */
@Tag("behaviour")
@Tag("every-device")
class SignOfNanTest {
    @OnEveryDevice
    void absClearsItAndNegationFlipsIt(Device device) {
        // On JDK 17 the interpreter runs other code for abs than the JIT does, so the JVM is no oracle here.
        if (!device.compiles()) return;
        double[] doubles = {Double.longBitsToDouble(0xFFF8_0000_0000_0000L), Double.NaN};
        float[] floats = {Float.intBitsToFloat(0xFFC0_0000), Float.NaN};
        double[] signs = new double[8];
        device.forEach(2, i -> {
            signs[4 * i] = Math.copySign(1.0, Math.abs(doubles[i]));
            signs[4 * i + 1] = Math.copySign(1f, Math.abs(floats[i]));
            signs[4 * i + 2] = Math.copySign(1.0, -doubles[i]);
            signs[4 * i + 3] = Math.copySign(1f, -floats[i]);
        });
        assertArrayEquals(new double[] {1, 1, 1, 1, 1, 1, -1, -1}, signs);
    }
}
