package dev.sunda.behaviour.launches;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.behaviour.harness.Usage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** When a kernel is compiled, and what {@code sunda.dump} writes for it. */
@Tag("behaviour")
@Tag("every-device")
class KernelCacheTest {
    /** Its lambdas have no kernels yet. */
    private final Class<?> fresh = MemoryLoader.freshCopy(KernelCacheTest.class);

    static Case scaled(int n, int factor) {
        int[] out = new int[n + factor];
        return Case.of(n, i -> out[i] = i * factor + i / (factor + 1), out);
    }

    static Case mapped(IntUnaryOperator function) {
        int[] out = new int[100];
        return Case.of(out.length, i -> out[i] = function.applyAsInt(i), out);
    }

    private long compiles(Device device, String factory, Object... arguments) {
        return Oracle.check(device, () -> CaseSuite.call(Case.class, fresh, factory, arguments)).kernels();
    }

    private static long onePerKernel(Device device) {
        return device.compiles() ? 1 : 0;
    }

    @OnEveryDevice
    void oneKernelServesEveryLengthAndCapturedValue(Device device) {
        Usage usage = Usage.of(device, () -> {
            for (int factor : new int[] {0, 1, 2, 63, 1000}) {
                Oracle.checkAtEveryCount(device, n -> CaseSuite.call(Case.class, fresh, "scaled", n, factor));
            }
        });
        assertEquals(onePerKernel(device), usage.kernels());
    }

    private static IntUnaryOperator adding(int amount) {
        return v -> v + amount;
    }

    @OnEveryDevice
    void eachClassOfReceiverHasAKernelOfItsOwn(Device device) {
        IntUnaryOperator square = v -> v * v;
        assertEquals(onePerKernel(device), compiles(device, "mapped", adding(1)));
        assertEquals(0, compiles(device, "mapped", adding(2)));
        assertEquals(onePerKernel(device), compiles(device, "mapped", square));
        assertEquals(0, compiles(device, "mapped", adding(3)));
        assertEquals(0, compiles(device, "mapped", square));
    }

    @OnEveryDevice
    void eachKernelIsDumpedOnce(Device device, @TempDir Path directory) throws IOException {
        Device.withProperty("sunda.dump", directory.toString(), () -> {
            compiles(device, "scaled", 10, 3);
            compiles(device, "scaled", 500, 4);
            compiles(device, "mapped", adding(1));
            compiles(device, "mapped", IntUnaryOperator.identity());
        });
        List<Path> files;
        try (Stream<Path> listing = Files.list(directory)) {
            files = listing.toList();
        }
        String code = device.name().equals("cpu") ? ".ll" : "." + device.name().split(":")[0];
        long kernels = 3 * onePerKernel(device);
        for (String extension : List.of(".ir", code)) {
            long found = files.stream().filter(file -> file.toString().endsWith(extension)).count();
            assertEquals(kernels, found, files::toString);
        }
        assertEquals(2 * kernels, files.size(), files::toString);
        for (Path file : files) assertTrue(Files.size(file) > 0, file::toString);
    }
}
