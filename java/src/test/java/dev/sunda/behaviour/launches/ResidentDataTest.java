package dev.sunda.behaviour.launches;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.sunda.Resident;
import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.OnEveryDevice;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** Scopes of buffers and objects, whose results are those of the same launches with no scope. */
@SuppressWarnings("try")
@Tag("behaviour")
@Tag("every-device")
class ResidentDataTest {
    private static final int N = 300, PART = 64, PARTS = 6;

    private static ByteBuffer slice(ByteBuffer all, Random random) {
        int first = random.nextInt(PARTS), parts = 1 + random.nextInt(Math.min(3, PARTS - first));
        return all.slice(first * PART, parts * PART).order(ByteOrder.nativeOrder());
    }

    /** Returns what Java has seen. Its slices overlap, and so do the scopes that name them. */
    private static List<Integer> script(long seed) {
        Random random = new Random(seed);
        ByteBuffer all = ByteBuffer.allocateDirect(PARTS * PART).order(ByteOrder.nativeOrder());
        ByteBuffer outer = random.nextBoolean() ? all : slice(all, random), inner = slice(all, random);
        List<Integer> seen = new ArrayList<>();
        Resident nested = null;
        try (Resident scope = Sunda.resident(outer)) {
            for (int step = 0; step < 60; step++) {
                ByteBuffer one = slice(all, random), other = slice(all, random);
                IntBuffer ints = one.asIntBuffer();
                int salt = random.nextInt(), choice = random.nextInt(9);
                if (choice < 2) {
                    Sunda.forEach(ints.limit(), i -> ints.put(i, ints.get(i) * 31 + salt + i));
                } else if (choice == 2) {
                    Sunda.forEach(one.limit(), i -> {
                        if ((one.get(i) + salt) % 3 == 0) one.put(i, (byte) (salt + i));
                    });
                } else if (choice == 3) {
                    Sunda.forEach(5, i -> ints.put(i + 2, salt));
                } else if (choice < 6) {
                    int[] out = new int[PART / 4];
                    Sunda.forEach(out.length, i -> out[i] = ints.get(ints.limit() - 1 - i) + one.get(i) + other.get(i));
                    seen.add(Arrays.hashCode(out));
                } else if (choice == 6) {
                    Resident named = nested == null ? scope : nested;
                    ByteBuffer view = nested == null ? outer : inner;
                    named.fetch(view);
                    seen.add(view.hashCode());
                    view.put(salt & PART - 1, (byte) step);
                    named.update(view);
                } else if (choice == 7 && nested == null) {
                    nested = Sunda.resident(inner);
                } else if (choice == 7) {
                    nested.close();
                    nested = null;
                } else if (step % 4 == 0) {
                    Device.JVM.forEach(4, i -> one.put(i, (byte) (one.get(i) + 1)));
                }
            }
        }
        if (nested != null) {
            nested.close();
        }
        seen.add(all.hashCode());
        return seen;
    }

    @OnEveryDevice
    void launchesOverAnySlicesAndTypesSeeEachOthersStores(Device device) {
        for (long seed = 0; seed < 40; seed++) {
            List<List<Integer>> results = new ArrayList<>();
            long same = seed;
            List.of(Device.JVM, device).forEach(each -> each.select(true, () -> results.add(script(same))));
            assertEquals(results.get(0), results.get(1), "with seed " + seed);
        }
    }

    @OnEveryDevice
    void aBufferOnTheHeapStandsForItsArray(Device device) {
        int[] array = new int[N];
        IntBuffer buffer = IntBuffer.wrap(array);
        device.select(true, () -> {
            try (Resident scope = Sunda.resident(buffer)) {
                Sunda.forEach(N, i -> buffer.put(i, i));
                Sunda.forEach(N, i -> array[i] *= 2);
                scope.fetch(buffer);
                assertEquals(14, array[7]);
            }
        });
    }

    @OnEveryDevice
    void aResidentFileSeesStoresThroughAnotherMapping(Device device, @TempDir Path scratch) throws IOException {
        try (FileChannel file = FileChannel.open(scratch.resolve("file"), CREATE_NEW, READ, WRITE)) {
            IntBuffer one = file.map(MapMode.READ_WRITE, 0, 4 * N).asIntBuffer();
            IntBuffer other = file.map(MapMode.READ_WRITE, 0, 4 * N).asIntBuffer();
            int[] sums = new int[N];
            device.select(true, () -> {
                try (Resident scope = Sunda.resident(one, sums)) {
                    for (IntBuffer written : List.of(one, other, one)) {
                        Sunda.forEach(N, i -> written.put(i, written.get(i) + i));
                        Sunda.forEach(N, i -> sums[i] += one.get(i));
                    }
                }
            });
            assertEquals(List.of(21, 42), List.of(other.get(7), sums[7]));
        }
    }

    private static final class Node {
        int value;
        Node next;
        int[] weights = new int[100];
    }

    private record Model(List<Node> nodes, Node[] array, int[] sums) {
        static Model ofRing() {
            Node[] array = new Node[N];
            Arrays.setAll(array, k -> new Node());
            for (int k = 0; k < N; k++) {
                array[k].value = k;
                array[k].next = array[(k + 1) % N];
            }
            return new Model(new ArrayList<>(List.of(array)), array, new int[N]);
        }

        /** Several times, so that a device uses its copy again. */
        void sum() {
            for (int round = 0; round < 3; round++) {
                Sunda.forEach(N, i -> sums[i] = 3 * sums[i] + array[i].next.value + nodes.get(i).weights[i % 100]);
            }
        }
    }

    private static int[] changeInEveryWay(Device device) {
        Model model = Model.ofRing();
        Node[] array = model.array;
        device.select(true, () -> {
            try (Resident scope = Sunda.resident(model)) {
                model.sum();
                Sunda.forEach(N, i -> array[i].value += 5);
                model.sum();
                Sunda.forEach(N, i -> array[i].weights[i % 100] += i);
                model.sum();
                Sunda.forEach(N, i -> array[i].next = array[i * i % N]);
                model.sum();
                Sunda.forEach(1, i -> array[3] = array[4]);
                model.sum();
                scope.fetch(array[9]);
                array[9].value = array[9].weights[9]++;
                scope.update(array[9]);
                model.sum();
                Device.JVM.forEach(1, i -> array[16].value = -1);
                model.sum();
                assertThrows(ArithmeticException.class, () -> Sunda.forEach(1, i -> {
                    int zero = array[i].value - 5;
                    array[25].value = zero == 0 ? fail(array[36], zero) : 1;
                }));
                model.sum();
                scope.fetch();
                array[0] = new Node();
                array[0].next = array[0];
                scope.update();
                model.sum();
                array[0].value = 77;
                model.sum();
            }
            array[1].value = 99;
            model.sum();
        });
        return model.sums;
    }

    private static int fail(Node node, int zero) {
        try {
            return 1 / zero;
        } finally {
            node.value = -2;
        }
    }

    @InEachWay
    void launchesSeeObjectsAsLaunchesAndUpdatesHaveLeftThem(Device device) {
        assertArrayEquals(changeInEveryWay(Device.JVM), changeInEveryWay(device));
    }

    private static final class Holder {
        IntBuffer buffer;
        final int[] few = new int[3];
    }

    @InEachWay
    void aFieldMayBeGivenAnotherViewOfNamedMemory(Device device) {
        Holder holder = new Holder();
        holder.buffer = ByteBuffer.allocateDirect(Integer.BYTES * N).asIntBuffer();
        int[] seen = new int[N];
        device.select(true, () -> {
            try (Resident scope = Sunda.resident(holder)) {
                holder.buffer = holder.buffer.duplicate();
                scope.update(holder);
                Sunda.forEach(N, i -> holder.buffer.put(i, 3));
                scope.fetch(holder);
                holder.buffer.put(1, holder.buffer.get(1) + 8);
                scope.update(holder);
                Sunda.forEach(N, i -> seen[i] = holder.buffer.get(i));
            }
        });
        assertArrayEquals(new int[] {3, 11, 11}, new int[] {seen[0], seen[1], holder.buffer.get(1)});
    }

    @InEachWay
    void anUpdateShowsABuffersNewLimit(Device device) {
        IntBuffer even = IntBuffer.allocate(100), odd = IntBuffer.allocate(100);
        int[] limits = new int[N];
        device.select(true, () -> {
            try (Resident scope = Sunda.resident(even, odd)) {
                for (int limit : new int[] {100, 100, 100, 100, 2}) {
                    if (even.limit() != limit) scope.update(even.limit(limit));
                    Sunda.forEach(N, i -> limits[i] = (i % 2 == 0 ? even : odd).limit());
                }
            }
        });
        assertArrayEquals(new int[] {2, 100}, Arrays.copyOf(limits, 2));
    }

    @InEachWay
    void shortArraysThatAreLeftOutMayStillBeFetched(Device device) {
        Holder[] holders = new Holder[5000];
        Arrays.setAll(holders, k -> new Holder());
        device.select(true, () -> {
            try (Resident scope = Sunda.resident((Object) holders)) {
                Sunda.forEach(N, i -> holders[i].few[2] = i);
                scope.fetch(holders[7].few);
                assertEquals(7, holders[7].few[2]);
            }
        });
    }

    @InEachWay
    void anItemThatIsHandedBackFindsItsResidentObjects(Device device) {
        Model model = Model.ofRing();
        Node[] array = model.array;
        int[] sums = model.sums;
        device.select(true, () -> {
            try (Resident scope = Sunda.resident(model)) {
                for (int bad : new int[] {-1, -1, -1, 200}) {
                    Runnable launch = () -> Sunda.forEach(N, i -> {
                        Node next = array[i].next;
                        sums[i]++;
                        if (next.value == bad) throw new IllegalStateException("at " + next.next.value);
                    });
                    if (bad < 0) launch.run();
                    else assertEquals("at 201", assertThrows(IllegalStateException.class, launch::run).getMessage());
                }
            }
        });
        assertEquals(4, sums[199]);
    }
}
