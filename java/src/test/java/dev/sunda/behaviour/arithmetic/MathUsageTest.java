package dev.sunda.behaviour.arithmetic;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.doubles;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.behaviour.harness.Usage;
import dev.sunda.internal.math.DeviceMath;
import java.util.Arrays;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** {@code Math} as programs use it: on constants, under masks, on huge arguments, and for random numbers. */
@Tag("behaviour")
@Tag("every-device")
class MathUsageTest extends CaseSuite {
    static Case exactMethodsOnConstants(int n) {
        double[] in = doubles(n);
        int[] out = new int[n];
        return Case.of(n, i -> {
            int h = mix(mix(mix(0, Math.min(in[i], 0.0)), Math.max(-0.0, in[i])), Math.max(in[i], Double.NaN));
            h = mix(mix(mix(h, Math.min(0f, -0f)), Math.abs(Integer.MIN_VALUE)), Math.round(0.49999999999999994));
            h = mix(mix(mix(h, Math.sqrt(-1.0)), Math.rint(-0.5)), Math.fma(0.1, 10.0, -1.0));
            out[i] = mix(mix(mix(h, Math.floorMod(i - 9, 8)), Math.floorDiv(i - 9, -4)), Math.scalb(in[i], -1070));
        }, out);
    }

    static Case floatsThroughDoubleMethods(int n) {
        double[] in = doubles(n);
        float[] out = new float[n];
        return Case.of(n, i -> {
            float x = (float) in[i];
            out[i] = (float) Math.sqrt(x) + (float) (Math.sqrt(x) * 0.1) + (float) Math.floor(x);
        }, out);
    }

    static Case exactMethodsThatWouldThrowInIdleLanes(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            if (i % 4 < 2) out[i] = Math.addExact(Integer.MAX_VALUE - 1, i % 4) + Math.floorMod(7, i % 4 - 2);
        }, out);
    }

    /** The JVM runs the JDK's own functions, and so must match those. */
    private static void checkAgainstDeviceMath(Device device, IntFunction<Case> withMath, IntFunction<Case> twin) {
        IntFunction<Case> reference = device.compiles() ? twin : withMath;
        for (int n : new int[] {1, 65, 3001}) Oracle.check(device, () -> reference.apply(n), () -> withMath.apply(n));
    }

    @OnEveryDevice
    void constantArgumentsGiveTheSameBitsAsAnyOthers(Device device) {
        double[] x = doubles(3001);
        checkAgainstDeviceMath(device, n -> {
            int[] out = new int[n];
            return Case.of(n, i -> out[i] = mix(mix(mix(mix(mix(mix(0, Math.pow(x[i], 2)), Math.pow(x[i], 0.5)),
                    Math.pow(x[i], 3)), Math.pow(2, x[i])), Math.exp(1)), Math.sin(1e22)), out);
        }, n -> {
            int[] out = new int[n];
            return Case.of(n, i -> out[i] = mix(mix(mix(mix(mix(mix(0, DeviceMath.pow(x[i], 2)),
                    DeviceMath.pow(x[i], 0.5)), DeviceMath.pow(x[i], 3)), DeviceMath.pow(2, x[i])), DeviceMath.exp(1)),
                    DeviceMath.sin(1e22)), out);
        });
    }

    @OnEveryDevice
    void argumentsOfAnyMagnitudeInADivergentLoop(Device device) {
        double[] x = new Random(2).longs(3004).mapToDouble(Double::longBitsToDouble).toArray();
        checkAgainstDeviceMath(device, n -> {
            int[] out = new int[n];
            return Case.of(n, i -> {
                for (int k = 0; k < i % 4; k++) out[i] = mix(out[i], i % 3 == 0 ? Math.log(x[i]) : Math.cos(x[i + k]));
            }, out);
        }, n -> {
            int[] out = new int[n];
            return Case.of(n, i -> {
                for (int k = 0; k < i % 4; k++) {
                    out[i] = mix(out[i], i % 3 == 0 ? DeviceMath.log(x[i]) : DeviceMath.cos(x[i + k]));
                }
            }, out);
        });
    }

    /** By chance alone, a value repeats in 2 runs of 10^8. The tolerance for a tenth is 9 standard deviations. */
    @OnEveryDevice
    void randomIsInRangeAndDiffersByItemCallIterationAndLaunch(Device device) {
        Math.random();
        int n = 2000, perItem = 5, launches = 2;
        double[] drawn = new double[n * perItem * launches];
        Usage usage = Usage.of(device, () -> IntStream.range(0, launches).forEach(launch -> device.forEach(n, i -> {
            int at = (launch * n + i) * perItem;
            drawn[at] = Math.random();
            drawn[at + 1] = Math.random();
            for (int k = 2; k < perItem; k++) drawn[at + k] = i % 3 == 0 ? Math.random() : Math.random();
        })));
        assertEquals(n * launches, usage.items());
        assertEquals(0, usage.handedBack());
        assertTrue(Arrays.stream(drawn).allMatch(value -> value >= 0 && value < 1));
        assertEquals(drawn.length, Arrays.stream(drawn).distinct().count());
        int[] tenths = new int[10];
        for (double value : drawn) tenths[(int) (value * 10)]++;
        for (int count : tenths) assertEquals(drawn.length / 10.0, count, 400, Arrays.toString(tenths));
    }
}
