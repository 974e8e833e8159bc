package dev.sunda.ptx;

import static dev.sunda.cuda.Simulated.assertContains;
import static dev.sunda.ptx.Kernels.BACKEND;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.Statistics;
import dev.sunda.Sunda;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What goes into a compiled method and what comes out, on one thread. */
@Tag("ptx-too")
class MethodsTest {
    static boolean flip(boolean value) {
        return !value;
    }

    static byte flip(byte value) {
        return (byte) ~(value >> 1);
    }

    static char flip(char value) {
        return (char) ~(value >> 1);
    }

    static short flip(short value) {
        return (short) ~(value >> 1);
    }

    static int flip(int value) {
        return ~value;
    }

    static long flip(long value) {
        return ~value;
    }

    static float flip(float value) {
        return -value;
    }

    static double flip(double value) {
        return -value;
    }

    static Stream<Arguments> primitives() {
        return Stream.of(
                Arguments.of(boolean.class, List.of(true, false)),
                Arguments.of(byte.class, List.of(Byte.MIN_VALUE, (byte) 0, Byte.MAX_VALUE)),
                Arguments.of(char.class, List.of('\0', 'a', Character.MAX_VALUE)),
                Arguments.of(short.class, List.of(Short.MIN_VALUE, (short) 0, Short.MAX_VALUE)),
                Arguments.of(int.class, List.of(Integer.MIN_VALUE, 0, -1)),
                Arguments.of(long.class, List.of(Long.MIN_VALUE, 0L, 0x1234_5678_9abcL)),
                Arguments.of(float.class, List.of(0f, Float.MIN_VALUE, Float.NaN, -1.5f)),
                Arguments.of(double.class, List.of(0d, Double.MIN_VALUE, Double.NaN, -Math.PI)));
    }

    @ParameterizedTest
    @MethodSource("primitives")
    void takesAndReturnsEveryPrimitiveOnTheDevice(Class<?> type, List<?> values) throws Exception {
        Method flip = MethodsTest.class.getDeclaredMethod("flip", type);
        InstalledKernel kernel = Kernels.install(flip);
        Statistics before = Sunda.statistics();
        for (Object value : values) {
            assertEquals(flip.invoke(null, value), kernel.executeVarargs(value));
        }
        Statistics after = Sunda.statistics();
        assertEquals(values.size(), after.items("ptx") - before.items("ptx"));
        assertEquals(before.kernelsCompiled(), after.kernelsCompiled());
    }

    private static double mixed(boolean z, long j, byte b, char c, float f, short s, double d, int i) {
        return (z ? 1 : 0) + j + b * 3 + c * 5 + f + s * 7 + d + i * 11;
    }

    @Test
    void takesAllPrimitivesAtOnceAndWidensThem() {
        InstalledKernel kernel = install("mixed");
        assertEquals(
                mixed(true, 1L << 40, (byte) -2, '\ufff0', 0.5f, (short) -3, 0.25, -4),
                kernel.executeVarargs(true, 1L << 40, (byte) -2, '\ufff0', 0.5f, (short) -3, 0.25, -4));
        assertEquals(
                mixed(false, 1, (byte) 2, 'c', 4, (byte) -5, 6.5f, 'a'),
                kernel.executeVarargs(false, 1, (byte) 2, 'c', 4, (byte) -5, 6.5f, 'a'));
    }

    static int documented(int a, short b, Object c, long d) {
        return c instanceof int[] array ? a + b + array[1] + (int) d : c == null ? -1 : -2;
    }

    @Test
    void aParameterMayBeOfAnotherClassAtEachLaunch() {
        InstalledKernel kernel = install("documented");
        assertEquals(4321, kernel.executeVarargs(1, (short) 20, new int[] {0, 300}, 4000L));
        assertEquals(-1, kernel.executeVarargs(1, (short) 20, null, 4000L));
        assertEquals(-2, kernel.executeVarargs(1, (short) 20, "text", 4000L));
        assertEquals(-2, kernel.executeVarargs(1, (short) 20, new long[2], 4000L));
    }

    static void nothing() {}

    @Test
    void aVoidMethodGivesNull() {
        assertNull(install("nothing").executeVarargs());
    }

    static class Scaler {
        int[] values = {1, 2, 3};

        int factor() {
            return 10;
        }

        int scaled(int index) {
            return values[index] *= factor();
        }
    }

    static final class Overrider extends Scaler {
        @Override
        int factor() {
            return -1;
        }

        @Override
        int scaled(int index) {
            return 0;
        }
    }

    @Test
    void runsThatVeryMethodOnItsReceiverAndDispatchesCallsWithinIt() {
        InstalledKernel kernel = Kernels.install(Scaler.class, "scaled");
        Scaler plain = new Scaler(), overrider = new Overrider();
        long compiled = Sunda.statistics().kernelsCompiled();
        assertEquals(20, kernel.executeVarargs(plain, 1));
        assertEquals(compiled, Sunda.statistics().kernelsCompiled(), "the declaring class was the one compiled for");
        assertEquals(-3, kernel.executeVarargs(overrider, 2));
        assertArrayEquals(new int[] {1, 20, 3}, plain.values);
        assertArrayEquals(new int[] {1, 2, -3}, overrider.values);
    }

    interface Sided {
        int side();

        default int area() {
            return side() * side();
        }
    }

    @Test
    void compilesADefaultMethodBeforeItsReceiversClassIsKnown() {
        InstalledKernel kernel = Kernels.install(Sided.class, "area");
        assertEquals(49, kernel.executeVarargs((Sided) () -> 7));
    }

    @Test
    void compilesAMethodOfTheJdk() throws Exception {
        assertEquals(0x8000_0000, Kernels.install(Integer.class.getMethod("reverse", int.class)).executeVarargs(1));
    }

    static Object choose(int which, Object given, int[][] rows, Scaler holder) {
        return switch (which) {
            case 0 -> given;
            case 1 -> rows[1];
            case 2 -> holder.values;
            case 3 -> "constant";
            default -> null;
        };
    }

    @Test
    void returnsTheVeryObject() {
        InstalledKernel kernel = install("choose");
        Object given = new Object();
        int[][] rows = {{1}, {2}};
        Scaler holder = new Scaler();
        long handedBack = Sunda.statistics().itemsHandedBack();
        for (int which = 0; which <= 4; which++) {
            assertSame(choose(which, given, rows, holder), kernel.executeVarargs(which, given, rows, holder));
        }
        assertEquals(handedBack, Sunda.statistics().itemsHandedBack());
    }

    static int countRows(int[][] rows) {
        return rows == null ? -1 : rows.length;
    }

    @Test
    void aLoneArrayOfArraysOrNullIsOneArgument() {
        InstalledKernel kernel = install("countRows");
        assertEquals(3, kernel.executeVarargs((Object[]) new int[3][2]));
        assertEquals(-1, kernel.executeVarargs((Object[]) null));
    }

    static int storeThenLoad(int[] first, int[] second, boolean[] flags) {
        first[0] = 7;
        flags[1] = first == second;
        return second[0];
    }

    @Test
    void oneArrayMayBePassedTwice() {
        InstalledKernel kernel = install("storeThenLoad");
        int[] array = {1};
        boolean[] flags = new boolean[3];
        assertEquals(7, kernel.executeVarargs(array, array, flags));
        assertArrayEquals(new boolean[] {false, true, false}, flags);
        assertEquals(2, kernel.executeVarargs(array, new int[] {2}, flags));
        assertFalse(flags[1]);
    }

    private static boolean hasLateBeenInitialised;

    static final class Late {
        static final int[] TABLE = {5, 6, 7};

        static {
            hasLateBeenInitialised = true;
        }

        static int look(int index) {
            return TABLE[index] * 1234;
        }
    }

    static double area(double width, double height) {
        return width * height;
    }

    @Test
    void theTextHoldsArithmeticThatIsTheSameForEveryThread() {
        assertContains("mul.rn.f64", BACKEND.compileKernel(Kernels.method(MethodsTest.class, "area"), false).getPtx());
    }

    @Test
    void theMethodsClassIsInitialisedByTheLaunchAndNotByCompiling() {
        CompiledKernel compiled = BACKEND.compileKernel(Kernels.method(Late.class, "look"), true);
        InstalledKernel kernel = BACKEND.installKernel(compiled);
        assertFalse(hasLateBeenInitialised);
        assertContains("1234", compiled.getPtx());
        assertEquals(6 * 1234, kernel.executeVarargs(1));
        assertTrue(hasLateBeenInitialised);
    }

    static final class Broken {
        static final int[] TABLE = new int[Integer.parseInt("none")];

        static int look() {
            return TABLE[0];
        }
    }

    @Test
    void aClassThatCannotBeInitialisedFailsAsOnTheJvm() {
        InstalledKernel kernel = Kernels.install(Broken.class, "look");
        assertThrows(ExceptionInInitializerError.class, kernel::executeVarargs);
        assertThrows(NoClassDefFoundError.class, kernel::executeVarargs);
    }

    static final class NeededFirst {
        static final long[] VALUES = {1L << 33};
    }

    static final class NeededAfterAStore {
        static final int[] VALUES = {9};
    }

    static long needsAClassFirst() {
        return NeededFirst.VALUES[0];
    }

    static int[] needsAClassAfterAStore(int[] count) {
        count[0]++;
        return NeededAfterAStore.VALUES;
    }

    @Test
    void aThreadThatEndsOnTheJvmStillGivesItsResult() {
        long handedBack = Sunda.statistics().itemsHandedBack();
        InstalledKernel restarted = install("needsAClassFirst"), resumed = install("needsAClassAfterAStore");
        int[] count = {0};
        for (int launch = 1; launch <= 2; launch++) {
            assertEquals(1L << 33, restarted.executeVarargs());
            Object result = resumed.executeVarargs(count);
            assertSame(NeededAfterAStore.VALUES, result);
            assertEquals(launch, count[0]);
            assertEquals(handedBack + 2, Sunda.statistics().itemsHandedBack());
        }
    }

    private static InstalledKernel install(String name) {
        return Kernels.install(MethodsTest.class, name);
    }
}
