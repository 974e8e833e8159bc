package dev.sunda.internal;

import dev.sunda.Device;
import dev.sunda.Sunda;
import java.util.Arrays;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** {@code java -jar sunda.jar}: lists the devices, and checks each that is present. The status is 1 if one fails. */
public final class Main {
    private static final int ITEMS = 10_007;
    /** The JDK's result and the portable one are each within an ulp of the truth. */
    private static final int ULPS_APART = 2;

    public static void main(String[] arguments) {
        if (arguments.length > 0) {
            System.err.println("usage: java [-Dsunda.cuda.library=PATH] [-Dsunda.okra.library=PATH] -jar sunda.jar");
            System.exit(2);
        }
        System.setProperty("sunda.strict", "true");
        boolean failed = false;
        for (Device device : Sunda.devices()) {
            System.out.println(device);
            if (device.isPresent()) {
                failed |= !passes(device);
            }
        }
        System.out.println("GPU architectures: " + Sunda.gpuArchitectures());
        System.out.println("GPUs initialised: " + Sunda.initializedGpuCount());
        System.exit(failed ? 1 : 0);
    }

    private static boolean passes(Device device) {
        System.setProperty("sunda.device", device.id());
        try {
            checkArithmetic();
            checkMaths("portable", ULPS_APART);
            if (device.id().equals("cpu")) {
                checkMaths("jvm", 0);
            }
            checkException();
        } catch (RuntimeException failure) {
            System.out.println("    self-check FAILED: " + failure);
            return false;
        }
        System.out.println("    self-check passed");
        return true;
    }

    private static void checkArithmetic() {
        long[] expected = new long[ITEMS], actual = new long[ITEMS];
        IntStream.range(0, ITEMS).forEach(mixingInto(expected));
        Sunda.forEach(ITEMS, mixingInto(actual));
        int item = Arrays.mismatch(expected, actual);
        require(item < 0, "the arithmetic of item " + item + " differs from the JVM's");
    }

    /** Wraps, shifts, divides and saturates, in a loop whose length differs between items. */
    private static IntConsumer mixingInto(long[] out) {
        return i -> {
            long state = i * 0x9E3779B97F4A7C15L;
            for (int round = 0; round <= i % 7; round++) {
                state = (state ^ state >>> i) * 31 + state / (round + 3) + (int) (state / (float) (i % 5));
            }
            out[i] = state;
        };
    }

    private static void checkMaths(String kind, int ulpsApart) {
        System.setProperty("sunda.math", kind);
        double[] out = new double[ITEMS];
        Sunda.forEach(ITEMS, i -> out[i] = Math.exp(i / 100.0 - 50));
        for (int i = 0; i < ITEMS; i++) {
            double expected = Math.exp(i / 100.0 - 50);
            boolean isClose = Math.abs(out[i] - expected) <= ulpsApart * Math.ulp(expected);
            require(isClose, "Math.exp is wrong in item " + i + " under sunda.math=" + kind);
        }
    }

    private static void checkException() {
        int[] stored = new int[ITEMS], shorter = new int[ITEMS / 2];
        try {
            Sunda.forEach(ITEMS, i -> shorter[i] = stored[i] = 1);
        } catch (ArrayIndexOutOfBoundsException thrown) {
            boolean haveStored = Arrays.stream(stored, 0, shorter.length + 1).allMatch(value -> value == 1);
            require(haveStored, "an item at or below the one that threw has lost its store");
            return;
        }
        require(false, "an index out of bounds threw nothing");
    }

    private static void require(boolean holds, String failure) {
        if (!holds) {
            throw new IllegalStateException(failure);
        }
    }

    private Main() {}
}
