package dev.sunda.hsail;

import static dev.sunda.ptx.ThreadDimension.X;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.Statistics;
import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Primitive;
import dev.sunda.behaviour.harness.Usage;
import dev.sunda.ptx.PtxBackend;
import dev.sunda.ptx.Warp;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The CPU, an NVIDIA card and an HSA device in one JVM. */
@Tag("hsail-only")
class ThreeDevicesTest {
    private static final List<String> DEVICES = List.of("cpu", "ptx", "hsail");
    private static final int FUNCTIONS = 21, SAMPLES = 4000, ITEMS = 3000, LAUNCHES_EACH = 30;

    private static double apply(int function, double x, double y) {
        return switch (function) {
            case 0 -> Math.sin(x);
            case 1 -> Math.cos(x);
            case 2 -> Math.tan(x);
            case 3 -> Math.asin(x);
            case 4 -> Math.acos(x);
            case 5 -> Math.atan(x);
            case 6 -> Math.atan2(x, y);
            case 7 -> Math.exp(x);
            case 8 -> Math.expm1(x);
            case 9 -> Math.log(x);
            case 10 -> Math.log10(x);
            case 11 -> Math.log1p(x);
            case 12 -> Math.pow(x, y);
            case 13 -> Math.sinh(x);
            case 14 -> Math.cosh(x);
            case 15 -> Math.tanh(x);
            case 16 -> Math.cbrt(x);
            case 17 -> Math.hypot(x, y);
            case 18 -> Math.sqrt(x);
            case 19 -> Math.IEEEremainder(x, y);
            default -> x % y;
        };
    }

    /** As in Java itself, one NaN is as good as another. */
    @Test
    void mathGivesTheSameBitsOnEach() {
        Primitive type = Primitive.of(double.class);
        Random random = new Random(1);
        int edges = type.edges().size(), count = edges * edges + SAMPLES;
        double[] x = new double[count], y = new double[count];
        for (int k = 0; k < count; k++) {
            x[k] = (Double) (k < edges * edges ? type.edge(k / edges) : type.sample(random));
            y[k] = (Double) (k < edges * edges ? type.edge(k % edges) : type.sample(random));
        }
        List<double[]> results = new ArrayList<>();
        for (Device device : DEVICES.stream().map(Device::new).toList()) {
            double[] out = new double[FUNCTIONS * count];
            Usage usage = Usage.of(device,
                    () -> device.forEach(out.length, i -> out[i] = apply(i / count, x[i % count], y[i % count])));
            assertEquals(out.length, usage.items(), "items on " + device);
            results.add(out);
            assertArrayEquals(results.get(0), out, device.name());
        }
    }

    static void accumulate(int[] sums, @Warp(dimension = X) int i) {
        sums[i] += i * i + 1;
    }

    /** Two threads launch one lambda on whichever device is selected just then, and two more use the back ends. */
    @Test
    void threadsUseAllOfThemAtOnce() {
        var onCard = PtxBackend.instance().installKernel(
                PtxBackend.instance().compileKernel(Kernels.method(getClass(), "accumulate"), true));
        InstalledKernel onOkra = Kernels.install(getClass(), "accumulate");
        Consumer<int[]> anywhere = sums -> {
            System.setProperty("sunda.device", DEVICES.get(new Random().nextInt(DEVICES.size())));
            Sunda.forEach(ITEMS, i -> accumulate(sums, i));
        };
        List<Consumer<int[]>> launchers = List.of(anywhere, anywhere,
                sums -> onCard.executeParallel(ITEMS, 1, 1, sums), sums -> onOkra.execute(ITEMS, sums));

        Statistics before = Sunda.statistics();
        CompletableFuture<Void> failure = new CompletableFuture<>();
        BooleanSupplier isEnough = () -> failure.isDone() || DEVICES.stream().allMatch(
                device -> Sunda.statistics().launches(device) - before.launches(device) >= LAUNCHES_EACH);
        new Device("cpu").select(true, () -> launchers.stream()
                .map(launcher -> CompletableFuture
                        .runAsync(() -> launchUntil(isEnough, launcher), work -> new Thread(work).start())
                        .exceptionally(thrown -> {
                            failure.completeExceptionally(thrown);
                            return null;
                        }))
                .toList()
                .forEach(CompletableFuture::join));
        failure.getNow(null);
        assertEquals(before.launches("jvm"), Sunda.statistics().launches("jvm"));
        assertEquals(before.itemsHandedBack(), Sunda.statistics().itemsHandedBack());
    }

    private static void launchUntil(BooleanSupplier isEnough, Consumer<int[]> launcher) {
        int[] sums = new int[ITEMS];
        for (int launches = 1; !isEnough.getAsBoolean(); launches++) {
            launcher.accept(sums);
            int times = launches;
            assertArrayEquals(IntStream.range(0, ITEMS).map(i -> times * (i * i + 1)).toArray(), sums);
        }
    }
}
