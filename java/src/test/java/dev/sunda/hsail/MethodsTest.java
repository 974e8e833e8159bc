package dev.sunda.hsail;

import static dev.sunda.cuda.Simulated.assertContains;
import static dev.sunda.ptx.Expect.assertFails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.sunda.OffloadException;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Usage;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("hsail-only")
class MethodsTest {
    private static final InstalledKernel QUOTIENTS = install("quotients");

    private final int factor = Integer.parseInt("3");

    private static InstalledKernel install(String name) {
        return Kernels.install(MethodsTest.class, name);
    }

    static void quotients(int[] out, long dividend, int pole, int i) {
        out[i] = 1;
        out[i] += (int) (dividend / (i - pole));
    }

    @Test
    void aLastIntIsTheIndex() {
        int[] out = new int[50_000];
        Usage usage = Usage.of(new Device("hsail"), () -> QUOTIENTS.execute(out.length, out, 1_000_000L, -1));
        assertArrayEquals(IntStream.range(0, out.length).map(i -> 1 + 1_000_000 / (i + 1)).toArray(), out);
        assertEquals(new Usage(1, out.length, 0, 0, 0), usage);
        QUOTIENTS.execute(0, new int[0], 1L, 0);
        QUOTIENTS.execute(-1, new int[0], 1L, 0);
    }

    @Test
    void theLowestItemThrowsAndItsEarlierStoreStands() {
        int[] out = new int[10];
        Throwable thrown = assertFails(ArithmeticException.class, "/ by zero", () -> QUOTIENTS.execute(20, out, 6L, 3));
        assertEquals("quotients", thrown.getStackTrace()[0].getMethodName());
        assertArrayEquals(new int[] {-1, -2, -5, 1}, IntStream.of(out).limit(4).toArray());
    }

    static void everyType(double[] out, boolean z, byte b, char c, short s, int n, long j, float f, double d) {
        out[0] = (z ? 1 : 0) + b + c + s + n + j + f + d;
    }

    @Test
    void withNoIndexEveryParameterIsPassed() {
        double[] out = new double[1];
        install("everyType").execute(1, out, true, (byte) -2, (char) 60_000, (short) -300, 4000, -50_000L, .5f, .25);
        assertEquals(1 - 2 + 60_000 - 300 + 4000 - 50_000 + .75, out[0]);
    }

    private void scaleRows(int[][] rows, int i) {
        rows[i][0] *= factor;
    }

    static void negateRows(int[][] rows, int i) {
        rows[i][0] = -rows[i][0];
    }

    @Test
    void aReceiverComesFirstAndALoneArrayOfRowsIsOneArgument() {
        int[][] rows = {{1}, {2}};
        install("scaleRows").execute(2, this, rows);
        install("negateRows").execute(2, (Object[]) rows);
        assertArrayEquals(new int[][] {{-3}, {-6}}, rows);
    }

    private static final class Ball {
        int height = 12;
    }

    static void drop(int by, Ball ball) {
        ball.height /= by;
    }

    static void fillRow(int value, int[] row) {
        row[0] = value;
    }

    @Test
    void aLastObjectIsTheItemsElementOfAnArray() {
        Ball[] balls = {new Ball(), new Ball(), new Ball()};
        InstalledKernel drop = install("drop");
        assertEquals(new Usage(1, 2, 0, 0, 0), Usage.of(new Device("hsail"), () -> drop.execute(2, 2, balls)));
        drop.execute(1, 3, new Object[] {balls[1], "past the last item"});
        assertArrayEquals(new int[] {6, 2, 12}, Arrays.stream(balls).mapToInt(ball -> ball.height).toArray());
        int[][] rows = new int[2][1];
        install("fillRow").execute(2, 7, rows);
        assertArrayEquals(new int[][] {{7}, {7}}, rows);
    }

    @Test
    void anItemThatThrowsHasItsElementToo() {
        Ball first = new Ball();
        InstalledKernel drop = install("drop");
        assertFails(ArithmeticException.class, "/ by zero", () -> drop.execute(1, 0, new Ball[] {first}));
        assertThrows(NullPointerException.class, () -> drop.execute(2, 2, new Ball[] {first, null}));
        assertEquals(6, first.height);
    }

    @Test
    void elementsThatDoNotFitAreRefusedBeforeAnyItemRuns() {
        Ball ball = new Ball();
        InstalledKernel drop = install("drop");
        Class<IllegalArgumentException> illegal = IllegalArgumentException.class;
        assertFails(illegal, "at least 2 elements", () -> drop.execute(2, 2, new Ball[] {ball}));
        assertFails(illegal, "and is a dev.sunda.hsail.MethodsTest$Ball", () -> drop.execute(1, 2, ball));
        assertFails(illegal, "element 1 of the last argument", () -> drop.execute(2, 2, new Object[] {ball, ""}));
        assertEquals(12, ball.height);
    }

    @Test
    void badArgumentsAreNamed() {
        int[] out = new int[1];
        Class<IllegalArgumentException> illegal = IllegalArgumentException.class;
        assertFails(illegal, "quotients: it takes 3 and was given 4", () -> QUOTIENTS.execute(1, out, 1L, 1, 0));
        assertFails(illegal, "argument 1 of the method quotients is for long, and is of class java.lang.Integer",
                () -> QUOTIENTS.execute(1, out, 1, 1));
        assertFails(illegal, "parameter 0 of dev.sunda.hsail.MethodsTest.quotients",
                () -> QUOTIENTS.execute(1, new float[1], 1L, 1));
        assertFails(NullPointerException.class, "argument 2 of the method", () -> QUOTIENTS.execute(1, out, 1L, null));
        assertEquals(0, out[0]);
    }

    static void lengths(int[] out, int[] optional, int i) {
        out[i] = optional == null ? -1 : optional.length;
    }

    @Test
    void aReferenceMayBeNullUnlessItIsTheReceiver() {
        int[] out = new int[2];
        InstalledKernel lengths = install("lengths");
        lengths.execute(2, out, null);
        lengths.execute(1, out, new int[7]);
        assertArrayEquals(new int[] {7, -1}, out);
        assertThrows(NullPointerException.class, () -> lengths.execute(1, null, out));
        assertFails(NullPointerException.class, "argument 0 of the method",
                () -> install("scaleRows").execute(1, null, new int[1][1]));
    }

    static int twice(int i) {
        return 2 * i;
    }

    static void print(int i) {
        System.out.println("item " + i);
    }

    @Test
    void methodsThatAreNoKernelsAreRefused() {
        assertFails(IllegalArgumentException.class, "twice returns int", () -> install("twice"));
        assertFails(OffloadException.class, "print does not compile", () -> install("print"));
        assertFails(NullPointerException.class, "method", () -> HsailBackend.instance().installKernel(null));
    }

    @Test
    void theTextIsAWholeModule() {
        String text = HsailBackend.instance().compileKernel(Kernels.method(MethodsTest.class, "quotients"));
        assertContains("div_s64", text);
        HsailBackend.generateKernel(text.getBytes(StandardCharsets.US_ASCII), "quotients");
    }
}
