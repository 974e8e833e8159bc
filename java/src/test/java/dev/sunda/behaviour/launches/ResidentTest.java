package dev.sunda.behaviour.launches;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.Resident;
import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.OnEveryDevice;
import java.util.Arrays;
import java.util.Collections;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.function.Executable;

/** Scopes of resident arrays, whose results are those of the same launches with no scope. */
@SuppressWarnings("try")
@Tag("behaviour")
@Tag("every-device")
class ResidentTest {
    private static final int N = 1000;

    private static int[] numbered(int length) {
        return IntStream.range(0, length).toArray();
    }

    private static void addTo(int[] array, int from, int count, int amount) {
        Sunda.forEach(count, i -> array[from + i] += amount);
    }

    private static void assertAdded(int amount, int[] numbered) {
        assertArrayEquals(IntStream.range(amount, amount + numbered.length).toArray(), numbered);
    }

    private static void assertRefused(Class<? extends Exception> type, String message, Executable call) {
        String actual = assertThrows(type, call).getMessage();
        assertTrue(actual.startsWith(message), actual);
    }

    @OnEveryDevice
    void arraysComeBackOnRequestAndAtTheEnd(Device device) {
        int[] a = numbered(N), b = numbered(N);
        device.select(true, () -> {
            Resident scope = Sunda.resident(a, b, a);
            addTo(a, 0, N, 1);
            addTo(b, 0, N, 2);
            scope.fetch(a, a);
            assertAdded(1, a);
            Arrays.setAll(a, k -> k + 10);
            scope.update(a);
            addTo(a, 0, N, 1);
            scope.fetch();
            assertAdded(11, a);
            assertAdded(2, b);
            addTo(b, 0, N, 2);
            scope.close();
            assertAdded(4, b);
            Arrays.setAll(b, k -> k);
            scope.close();
            addTo(b, 0, N, 1);
            assertAdded(1, b);
        });
    }

    @OnEveryDevice
    void anArrayThatIsReplacedWholeNeedsNoFetch(Device device) {
        int[] a = numbered(N);
        device.select(true, () -> {
            try (Resident scope = Sunda.resident(a)) {
                addTo(a, 0, N, 5);
                Arrays.setAll(a, k -> k);
                scope.update();
                addTo(a, 0, N, 1);
                scope.update((Object[]) new int[0][]);
            }
        });
        assertAdded(1, a);
    }

    @InEachWay
    void everyPrimitiveKindAndNestedArraysWithShortLongAndMissingRows(Device device) {
        boolean[] z = new boolean[9];
        byte[] b = new byte[9];
        char[] c = new char[9];
        short[] s = new short[9];
        long[] j = new long[9];
        double[] d = new double[9];
        float[][][] f = {{new float[9], null, new float[0]}, {new float[900]}};
        device.select(true, () -> {
            try (Resident scope = Sunda.resident(z, b, c, s, j, d, f)) {
                for (int round = 0; round < 3; round++) {
                    Sunda.forEach(9, i -> {
                        z[i] ^= true;
                        d[i] += j[i] += s[i] += c[i] += b[i] += i;
                        f[i % 2][0][i] += b[i];
                    });
                }
                scope.fetch((Object) f[1]);
                assertEquals(42, f[1][0][7]);
            }
        });
        String found = z[8] + " " + b[8] + " " + (int) c[8] + " " + s[8] + " " + j[8] + " " + d[8] + " " + f[0][0][8];
        assertEquals("true 24 48 80 120 168.0 48.0", found);
    }

    @InEachWay
    void rowsMayChangePlacesAndBeReplaced(Device device) {
        int[][] rows = {numbered(8), numbered(8), numbered(8)};
        int[] replaced = rows[2], amounts = {1, 2, 3};
        Runnable add = () -> Sunda.forEach(8, 3, (x, y) -> rows[y][x] += amounts[y]);
        device.select(true, () -> {
            try (Resident scope = Sunda.resident((Object[]) rows)) {
                add.run();
                Collections.swap(Arrays.asList(rows), 0, 1);
                add.run();
                amounts[0] = 10;
                add.run();
                rows[2] = numbered(8);
                add.run();
                scope.fetch((Object[]) rows);
                assertAdded(23, rows[0]);
            }
        });
        assertAdded(7, rows[1]);
        assertAdded(3, rows[2]);
        assertAdded(9, replaced);
    }

    private static final class Holder {
        int[] row;
    }

    @InEachWay
    void aShortArrayIsCurrentWhenItIsReachedThroughAnObjectOrAnotherArray(Device device) {
        int[] row = numbered(8), plain = numbered(8);
        int[][] rows = {row, plain};
        Holder[] holders = {new Holder()};
        holders[0].row = row;
        device.select(true, () -> {
            try (Resident scope = Sunda.resident(row)) {
                addTo(row, 0, 8, 1);
                Sunda.forEach(16, i -> rows[i / 8][i % 8] *= 2);
                assertEquals(14, plain[7]);
                Sunda.forEach(8, i -> holders[i / 8].row[i] -= i);
                addTo(row, 0, 8, 1);
            }
        });
        assertAdded(3, row);
    }

    @OnEveryDevice
    void elementsThatNoLaunchWroteAreNotOverwritten(Device device) {
        for (int length : new int[] {N, 2200 * N}) {
            int[] exact = new int[length], marked = new int[length];
            device.select(true, () -> {
                try (Resident scope = Sunda.resident(exact, marked)) {
                    Sunda.forEach(100, i -> exact[3 * i + 1] += 1);
                    Sunda.forEach(100, i -> marked[3 * i + 1] += 1);
                    Sunda.forEach(10, i -> marked[length - 1 - 3 * i * i] = 1);
                    scope.fetch();
                    exact[1] = marked[1] = -1;
                    Sunda.forEach(10, i -> marked[length - 1 - 3 * i * i] = 2);
                    Sunda.forEach(99, i -> exact[3 * i + 4] = marked[3 * i + 4] += 1);
                    exact[5] = marked[5] = marked[length - 2] = -1;
                }
            });
            assertArrayEquals(new int[] {0, -1, 0, 0, 2, -1, 0, 2}, Arrays.copyOf(exact, 8));
            assertArrayEquals(new int[] {0, -1, 0, 0, 2, -1, 0, 2}, Arrays.copyOf(marked, 8));
            assertArrayEquals(new int[] {2, 0, -1, 2}, Arrays.copyOfRange(marked, length - 4, length));
        }
    }

    @OnEveryDevice
    void reductionsAndScansSeeCurrentData(Device device) {
        int[] a = new int[N];
        device.select(true, () -> {
            try (Resident scope = Sunda.resident(a)) {
                addTo(a, 0, N, 1);
                assertEquals(N, Sunda.reduceInt(N, 0, i -> a[i], Integer::sum));
                Sunda.parallelPrefix(a, Integer::sum);
                assertEquals(N, Sunda.reduceInt(N, 0, i -> a[i], Math::max));
            }
        });
        assertAdded(1, a);
    }

    @OnEveryDevice
    void anItemThatThrowsSeesCurrentDataAndTheScopeStillCloses(Device device) {
        int[] a = numbered(N), quotients = new int[N];
        device.select(true, () -> assertThrows(ArithmeticException.class, () -> {
            try (Resident scope = Sunda.resident(a, quotients)) {
                addTo(a, 0, N, -500);
                Sunda.forEach(N, i -> quotients[i] = 1000 / a[i]);
            }
        }));
        assertAdded(-500, a);
        assertArrayEquals(IntStream.range(-500, 0).map(k -> 1000 / k).toArray(), Arrays.copyOf(quotients, 500));
        assertEquals(0, quotients[500]);
    }

    @OnEveryDevice
    void anItemOnTheJvmMayLaunchAndSeesTheResultAtOnce(Device device) {
        int[] a = numbered(N), seen = new int[2];
        IntConsumer launching = i -> {
            a[0] += 100;
            addTo(a, 0, N, 1);
            seen[0] = a[0];
            a[0] -= 100;
        };
        device.select(false, () -> {
            try (Resident scope = Sunda.resident(a)) {
                addTo(a, 0, N, 1);
                Sunda.forEach(1, launching);
                addTo(a, 0, N, 1);
                assertEquals(102, seen[0]);
                Device.JVM.forEach(1, i -> device.select(true, () -> launching.accept(i)));
                addTo(a, 0, N, 1);
            }
        });
        assertEquals(104, seen[0]);
        assertAdded(5, a);
    }

    @OnEveryDevice
    void threadsShareAnArrayWhileOthersFetchOpenCloseAndUseTheJvm(Device device) {
        int threads = 4, rounds = 40, share = N / threads;
        int[] a = numbered(N);
        device.select(false, () -> {
            Resident scope = Sunda.resident(a);
            IntConsumer task = thread -> {
                for (int round = 0; round < rounds; round++) {
                    addTo(a, thread * share, share, 1);
                    if (round % 8 == thread) {
                        Sunda.forEach(1, i -> {
                            synchronized (a) {
                                for (int k = 0; k < share; k++) a[thread * share + k] += 1000;
                            }
                        });
                    } else if (round % 3 == 0) {
                        Sunda.resident(a).close();
                        int first = thread * share;
                        assertEquals(round + 1, (a[first] - first) % 1000);
                    } else if (round == rounds - 2) {
                        scope.close();
                    }
                }
            };
            CompletableFuture.allOf(IntStream.range(0, threads)
                    .<Runnable>mapToObj(thread -> () -> task.accept(thread))
                    .map(each -> CompletableFuture.runAsync(each, it -> new Thread(it).start()))
                    .toArray(CompletableFuture<?>[]::new)).join();
        });
        assertAdded(rounds + 5000, a);
    }

    @OnEveryDevice
    void aLaunchThatIsUnderWayWhenAScopeOpensLosesNothing(Device device) {
        int[] a = new int[2];
        int rounds = 50;
        device.select(true, () -> {
            CompletableFuture<Void> slow = CompletableFuture.runAsync(() -> {
                for (int round = 0; round < rounds; round++) {
                    Sunda.forEach(1, i -> {
                        int hash = a[i] | 1;
                        for (int k = 0; k < 100_000; k++) hash *= hash + 2;
                        a[i] += hash & 1;
                    });
                }
            }, it -> new Thread(it).start());
            while (!slow.isDone()) {
                try (Resident scope = Sunda.resident(a)) {
                    for (int step = 0; step < 20; step++) addTo(a, 1, 1, 1);
                }
            }
            slow.join();
        });
        assertEquals(rounds, a[0]);
    }

    @OnEveryDevice
    void argumentsAreCheckedAlike(Device device) {
        int[] a = numbered(N);
        int[][] rows = {a, new int[1]};
        Class<IllegalArgumentException> illegal = IllegalArgumentException.class;
        device.select(true, () -> {
            assertRefused(NullPointerException.class, "arrays", () -> Sunda.resident((Object[]) null));
            assertRefused(NullPointerException.class, "argument 1 is null", () -> Sunda.resident(a, null));
            assertRefused(illegal, "argument 1 is of type java.lang.Integer, but", () -> Sunda.resident(a, 1));
            assertRefused(illegal, "argument 0 is of type java.lang.String, but", () -> Sunda.resident("text"));
            addTo(a, 0, N, 1);
            assertAdded(1, a);
            Resident scope = Sunda.resident(a);
            assertRefused(illegal, "this scope does not name the int[] of argument 1",
                    () -> scope.fetch(a, new int[1]));
            assertRefused(illegal, "this scope does not name the int[] of argument 0",
                    () -> scope.update((Object) rows));
            assertRefused(NullPointerException.class, "argument 0 is null", () -> scope.fetch(null, a));
            scope.close();
            assertRefused(IllegalStateException.class, "the scope is closed", scope::fetch);
            assertRefused(IllegalStateException.class, "the scope is closed", () -> scope.update(a));
            Sunda.resident().close();
        });
    }
}
