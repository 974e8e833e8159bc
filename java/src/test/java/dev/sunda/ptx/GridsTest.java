package dev.sunda.ptx;

import static dev.sunda.ptx.Expect.assertFails;
import static dev.sunda.ptx.ThreadDimension.X;
import static dev.sunda.ptx.ThreadDimension.Y;
import static dev.sunda.ptx.ThreadDimension.Z;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Compiled methods on many threads. */
@Tag("ptx-too")
class GridsTest {
    static void place(
            int[][][] cells, @Warp(dimension = Z) int z, @Warp(dimension = X) int x, @Warp(dimension = Y) int y) {
        cells[z][y][x] += 1 + x + 1000 * y + 1000_000 * z;
    }

    @ParameterizedTest
    @CsvSource({"5, 3, 2", "1, 1, 70", "1, 7, 1", "37, 11, 13"})
    void eachPointOfTheGridRunsOnce(int width, int height, int depth) {
        int[][][] expected = new int[depth][height][width], actual = new int[depth][height][width];
        for (int item = 0; item < width * height * depth; item++) {
            place(expected, item / width / height, item % width, item / width % height);
        }
        install("place").executeParallel(width, height, depth, (Object) actual);
        assertArrayEquals(expected, actual);
    }

    static int square(int[] out, @Warp int i) {
        out[i] = i * i;
        return 77 + i;
    }

    @Test
    void runsManyBlocksAndGivesTheFirstThreadsResult() {
        int[] out = new int[300_007];
        assertEquals(77, install("square").executeParallel(out.length, 1, 1, out, -5));
        assertArrayEquals(IntStream.range(0, out.length).map(i -> i * i).toArray(), out);
    }

    @Test
    void anIndexStaysWithinItsAxisWhenLaterAxesGrow() {
        InstalledKernel kernel = install("square");
        for (int[] beyond : new int[][] {{1, 1}, {2, 1}, {1, 3}, {1, 1}}) {
            int[] out = new int[6];
            kernel.executeParallel(4, beyond[0], beyond[1], out);
            assertArrayEquals(new int[] {0, 1, 4, 9, 0, 0}, out);
        }
    }

    @Test
    void anExtentOfZeroOrLessRunsNothing() {
        InstalledKernel kernel = install("square");
        assertNull(kernel.executeParallel(0, 1, 1, new int[0]));
        assertNull(kernel.executeParallel(4, -1, -1, new int[0]));
        assertNull(kernel.executeParallel(Integer.MAX_VALUE, Integer.MAX_VALUE, 0, new int[0]));
    }

    @Test
    void refusesMoreThreadsThanAnIntCounts() {
        InstalledKernel kernel = install("square");
        for (int extent : new int[] {1 << 11, 1 << 22, Integer.MAX_VALUE}) {
            assertFails(
                    IllegalArgumentException.class,
                    "more than 2147483647 threads",
                    () -> kernel.executeParallel(extent, extent, extent, new int[1]));
        }
    }

    static void outer(
            @ParallelOver(dimension = X) int[] columns,
            @ParallelOver(dimension = Y) int[] rows,
            @ParallelOver(dimension = Y) int[][] out,
            @Warp(dimension = X) int x,
            @Warp(dimension = Y) int y) {
        out[y][x] += columns[x] * rows[y];
    }

    @Test
    void arraysGiveTheExtentsOfTheirAxes() {
        InstalledKernel kernel = install("outer");
        int[] columns = {1, 2, 3}, rows = {10, 100};
        int[][] out = new int[2][3];
        kernel.executeVarargs(columns, rows, out);
        kernel.executeParallel(99, 0, 1, columns, rows, out, 0, 0);
        assertArrayEquals(new int[][] {{20, 40, 60}, {200, 400, 600}}, out);

        assertFails(
                IllegalArgumentException.class,
                "has length 5, but another array has made the extent of Y 2",
                () -> kernel.executeVarargs(columns, rows, new int[5][3]));
        assertFails(NullPointerException.class, "extent of X", () -> kernel.executeVarargs(null, rows, out));
    }

    static void divide(int[] marks, int[] divisors, int[] out, @Warp(dimension = X) int x, @Warp(dimension = Y) int y) {
        int i = y * 50 + x;
        marks[i]++;
        out[i] = 6 / divisors[i];
    }

    @Test
    void theLowestFailingThreadThrowsAndItsEarlierStoresStand() {
        InstalledKernel kernel = install("divide");
        int[] marks = new int[2000], divisors = new int[1900], out = new int[2000];
        Arrays.fill(divisors, 2);
        divisors[1234] = divisors[1700] = 0;
        ArithmeticException thrown = assertFails(
                ArithmeticException.class, "/ by zero", () -> kernel.executeParallel(50, 40, 1, marks, divisors, out));
        assertEquals("divide", thrown.getStackTrace()[0].getMethodName());
        assertTrue(Arrays.stream(marks, 0, 1235).allMatch(mark -> mark == 1));
        assertTrue(Arrays.stream(out, 0, 1234).allMatch(quotient -> quotient == 3));
        assertEquals(0, out[1234]);
    }

    @Test
    void aFailedCheckThrowsAndLeavesTheKernelUsable() {
        InstalledKernel kernel = install("square");
        int[] out = new int[1500];
        ArrayIndexOutOfBoundsException thrown = assertFails(
                ArrayIndexOutOfBoundsException.class,
                "Index 1500 out of bounds for length 1500",
                () -> kernel.executeParallel(3000, 1, 1, out));
        assertEquals("square", thrown.getStackTrace()[0].getMethodName());
        assertEquals(1499 * 1499, out[1499]);
        assertFails(NullPointerException.class, "null", () -> kernel.executeVarargs(null, 0));
        assertEquals(77, kernel.executeVarargs(out));
    }

    static void reject(
            int[][][] cells, @Warp(dimension = X) int x, @Warp(dimension = Y) int y, @Warp(dimension = Z) int z) {
        if (cells[z][y][x] != 0) {
            throw new IllegalStateException(x + " " + y + " " + z);
        }
    }

    @Test
    void aThreadThatRunsAgainOnTheJvmHasTheSameIndices() {
        int[][][] cells = new int[5][4][3];
        cells[3][2][1] = cells[4][0][0] = 1;
        InstalledKernel kernel = install("reject");
        assertFails(IllegalStateException.class, "1 2 3", () -> kernel.executeParallel(3, 4, 5, (Object) cells));
    }

    static void bump(int[] shared, int[] own, int start, @Warp int i) {
        shared[start + i]++;
        own[i]++;
    }

    @Test
    void threadsMayLaunchAtOnceWithTheSameArray() throws Exception {
        int threads = 4, each = 700, launches = 25;
        InstalledKernel kernel = install("bump");
        int[] shared = new int[threads * each];
        List<Callable<int[]>> tasks = new ArrayList<>();
        for (int thread = 0; thread < threads; thread++) {
            int start = thread * each;
            int[] own = new int[each];
            tasks.add(() -> {
                for (int launch = 0; launch < launches; launch++) {
                    kernel.executeParallel(each, 1, 1, shared, own, start);
                }
                return own;
            });
        }
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        try {
            for (Future<int[]> own : pool.invokeAll(tasks)) {
                assertTrue(Arrays.stream(own.get()).allMatch(count -> count == launches));
            }
        } finally {
            pool.shutdown();
        }
        assertTrue(Arrays.stream(shared).allMatch(count -> count == launches));
    }

    private static InstalledKernel install(String name) {
        return Kernels.install(GridsTest.class, name);
    }
}
