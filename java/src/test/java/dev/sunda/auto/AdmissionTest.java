package dev.sunda.auto;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.harness.Usage;
import dev.sunda.internal.auto.ChosenByAuto;
import java.io.IOException;
import java.nio.IntBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** What {@code auto} keeps off a device that could run it, and what it does not. */
@Tag("ptx-too")
class AdmissionTest {
    private static final int ITEMS = 100;

    private static void assertTaken(boolean expected, Device device, int items, IntConsumer body) {
        assumeTrue(device.compiles(), "the JVM takes every lambda");
        device.forEach(1, i -> {});
        Usage usage = Usage.of(device, () -> device.select(false, () -> ChosenByAuto.forEach(items, body)));
        assertEquals(expected ? items : 0, usage.items());
    }

    private static IntBuffer zerosIn(Path folder) throws IOException {
        try (FileChannel channel = FileChannel.open(folder.resolve("zeros"), CREATE_NEW, READ, WRITE)) {
            return channel.map(FileChannel.MapMode.READ_WRITE, 0, 4 * ITEMS).asIntBuffer();
        }
    }

    /** If the file were cut and then written again, a second run would leave some stores of the first in place. */
    @OnEveryDevice
    void aMappedFileMayNotDecideWhereItemsStore(Device device, @TempDir Path folder) throws IOException {
        IntBuffer file = zerosIn(folder);
        int[] out = new int[4 * ITEMS];
        assertTaken(false, device, ITEMS, i -> out[i + file.get(i)] = 1);
        assertTaken(false, device, ITEMS, i -> {
            if (file.get(i) == 0) out[i] = 1;
        });
        assertTaken(false, device, ITEMS, i -> {
            int at = i;
            if (file.get(i) > 5) at += 100 / file.get(0);
            out[at] = 1;
        });
        assertTaken(false, device, ITEMS, i -> {
            for (int k = 0; k <= file.get(i); k++) out[4 * i + k] = 1;
        });
        assertTaken(false, device, ITEMS, i -> {
            int k = 0;
            while (k < file.get(i)) k += 3;
            out[i + k] = 1;
        });
        assertTaken(false, device, ITEMS, i -> {
            if (file.get(i) == 0) out[i] = 1;
            else System.out.println(i);
        });
        assertTaken(false, device, ITEMS, i -> {
            try {
                out[i] = file.get(file.get(i));
            } catch (IndexOutOfBoundsException outside) {
                // The element keeps its value.
            }
        });
    }

    @OnEveryDevice
    void itMayDecideWhatTheyStoreAndWhetherTheyThrow(Device device, @TempDir Path folder) throws IOException {
        IntBuffer file = zerosIn(folder);
        int[] out = new int[ITEMS], table = new int[ITEMS];
        assertTaken(true, device, ITEMS, i -> out[i] = file.get(i) > 0 ? table[file.get(file.get(i))] : -1);
        assertTaken(true, device, ITEMS, i -> {
            if (file.get(i) < 0) throw new IllegalArgumentException("item " + i);
            if (table[i] == 0) out[i + table[0]] = file.get(i);
        });
        assertTaken(true, device, 1, i -> {
            for (int k = 0; k < out.length; k++) out[k] = file.get(k) > 3 ? 100 / file.get(k) : 0;
        });
        assertTaken(true, device, ITEMS, i -> {
            int sum = 0;
            for (int k = 0; k < table.length && sum < 9; k++) sum += file.get(k);
            out[i] = sum;
        });
    }

    private static int depth(int k) {
        return k == 0 ? 0 : 3 * depth(k - 1) + 1;
    }

    private static int manyItems() {
        return 256 * Runtime.getRuntime().availableProcessors();
    }

    @OnEveryDevice
    void noGpuIsGivenARecursionThatFollowsAStore(Device device) {
        int[] out = new int[manyItems()];
        assertTaken(true, device, out.length, i -> out[i] = depth(i & 3));
        assertTaken(device.name().equals("cpu"), device, out.length, i -> {
            out[i]++;
            out[i] += depth(i & 3);
        });
    }

    @OnEveryDevice
    void norAFewItemsThatMayBeSlow(Device device) {
        int[] out = new int[manyItems()];
        IntConsumer body = i -> {
            for (int k = i + 1; k > 1; k /= 3) out[i] += k;
        };
        assertTaken(true, device, out.length, body);
        assertTaken(device.name().equals("cpu"), device, ITEMS, body);
    }
}
