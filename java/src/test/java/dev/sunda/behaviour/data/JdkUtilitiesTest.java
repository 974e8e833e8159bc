package dev.sunda.behaviour.data;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.below;
import static dev.sunda.behaviour.harness.Samples.bytes;
import static dev.sunda.behaviour.harness.Samples.doubles;
import static dev.sunda.behaviour.harness.Samples.filled;
import static dev.sunda.behaviour.harness.Samples.ints;
import static dev.sunda.behaviour.harness.Samples.longs;
import static dev.sunda.behaviour.harness.Samples.rows;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.behaviour.harness.Snapshot;
import java.util.Arrays;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.LongBinaryOperator;
import org.junit.jupiter.api.Tag;

/** {@link Arrays}, copies, random numbers and exact arithmetic. */
@Tag("behaviour")
@Tag("every-device")
@Tag("heap")
class JdkUtilitiesTest extends CaseSuite {
    private static final int N = 203;

    static Case fillSearchAndHash() {
        int[] sorted = ints(50), in = ints(N), out = new int[N];
        Arrays.sort(sorted);
        double[][] rows = filled(new double[N][], k -> doubles(k % 9));
        byte[] bytes = bytes(40);
        return Case.of(N, i -> {
            Arrays.fill(rows[i], rows[i].length / 2, rows[i].length, i);
            out[i] = mix(mix(Arrays.binarySearch(sorted, in[i]), Arrays.hashCode(rows[i])), Arrays.hashCode(sorted))
                    + Arrays.hashCode(bytes);
        }, out, rows);
    }

    static Case equalsMismatchAndCompare() {
        int[][] rows = filled(new int[N][], k -> Arrays.copyOf(below(3, 8 + k % 4), 9 + k % 3));
        byte[][] keys = filled(new byte[N][], k -> Arrays.copyOf(bytes(k % 20), 17));
        long[][] wide = {{1, 2, 3}, {1, 2, 4}, {1, 2}};
        double[][] reals = {{Double.NaN, 0}, {-Double.NaN, 0}, {Double.NaN, -0.0}};
        int[] out = new int[N];
        return Case.of(N, i -> {
            int h = mix(Arrays.mismatch(rows[i], rows[i / 5]), Arrays.equals(rows[i], rows[i / 5]));
            h = mix(mix(h, Arrays.compare(keys[i], keys[i / 3])), Arrays.equals(keys[i], keys[19]));
            out[i] = mix(h, Arrays.equals(reals[i % 3], reals[0])) + Arrays.mismatch(wide[i % 3], wide[0]);
        }, out);
    }

    static Case sortsAShortArray() {
        int[] in = ints(N + 9), out = new int[N];
        return Case.of(N, i -> {
            int[] window = Arrays.copyOfRange(in, i, i + 1 + i % 9);
            Arrays.sort(window);
            out[i] = window[window.length / 2];
        }, out);
    }

    static Case sortsEveryShortLength() {
        int[][] rows = filled(new int[260][], length -> below(length % 2 == 0 ? 5 : 1000, length));
        long[][] wide = filled(new long[rows.length][], k -> longs(k % 40));
        return Case.of(rows.length, i -> {
            Arrays.sort(rows[i]);
            Arrays.sort(wide[i], wide[i].length / 4, wide[i].length);
        }, rows, wide).needingRoom();
    }

    /** Some rows have NaNs and zeros of both signs. */
    static Case sortsFloatingNumbers() {
        double[][] rows = filled(new double[40][], k -> k % 4 == 0 ? doubles(k) : new Random(k).doubles(k).toArray());
        float[][] narrow = filled(new float[rows.length][], k -> new float[] {k % 3 - 1, k % 5 * -0.5f, 0, 7f / (k % 7)});
        return Case.of(rows.length, i -> {
            Arrays.sort(rows[i]);
            Arrays.sort(narrow[i], i % 2, 4);
        }, rows, narrow).needingRoom();
    }

    static Case sortsOutOfRange() {
        int[][] rows = filled(new int[20][], k -> ints(k == 11 ? 4 : 9));
        return Case.throwing(rows.length, i -> Arrays.sort(rows[i], 1, 8), (Object) rows);
    }

    static Case sortsNull() {
        double[][] rows = filled(new double[20][], k -> k == 7 ? null : new Random(k).doubles(6).toArray());
        return Case.throwing(rows.length, i -> Arrays.sort(rows[i]), (Object) rows);
    }

    static Case copiesEscapeWithTheirClass() {
        long[] longs = longs(6);
        Object[][] sources = {new String[] {"a", "b"}, new Integer[] {1}, new Object[0], new int[][] {{1}, null}};
        Object[] out = new Object[N];
        return Case.of(N, i -> out[i] = switch (i % 5) {
            case 0 -> Arrays.copyOf(longs, i % 9);
            case 1 -> Arrays.copyOfRange(longs, i % 6, 7);
            case 2 -> Arrays.copyOf(sources[i % 4], i % 3);
            case 3 -> sources[i % 4].clone();
            default -> longs.clone();
        }, out, sources, longs);
    }

    static final class Sheep implements Cloneable {
        int age;
        final int[] wool = {1};

        Sheep older() {
            try {
                Sheep copy = (Sheep) super.clone();
                copy.age++;
                return copy;
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }
    }

    static Case clonesAreShallowAndSeparate() {
        Sheep[] flock = filled(new Sheep[N], k -> new Sheep()), copies = new Sheep[N];
        int[][] rows = rows(N, row -> 1 + row % 4);
        return Case.of(N, i -> {
            int[] copy = rows[i].clone();
            rows[i][0]++;
            flock[i].age = copy[0] += 100;
            copies[i] = flock[i].older().older();
        }, flock, copies, rows);
    }

    static Case arraycopyOverlapsInBothDirections(int n) {
        int[] ints = ints(10 * n);
        String[] texts = filled(new String[10 * n], Integer::toString);
        return Case.of(n, i -> {
            System.arraycopy(ints, 10 * i + i % 3, ints, 10 * i + i % 4, i % 8);
            System.arraycopy(texts, 10 * i + i % 4, texts, 10 * i + i % 3, i % 8);
        }, ints, texts);
    }

    static Case arraycopyThroughScratch() {
        byte[] in = bytes(N + 8), out = new byte[8 * N];
        return Case.of(N, i -> {
            byte[] scratch = new byte[8];
            System.arraycopy(in, i, scratch, i % 3, 6);
            System.arraycopy(scratch, 0, out, 8 * i, 8);
            System.arraycopy(in, in.length, scratch, 8, 0);
        }, out);
    }

    private static Case copiesBadlyOnce(Object source, int from, int to, int length) {
        Object[] sources = filled(new Object[N], k -> k == 140 ? source : ints(4));
        int[][] targets = new int[N][4];
        return Case.throwing(N, i -> {
            targets[i][3]++;
            if (i == 140) System.arraycopy(sources[i], from, targets[i], to, length);
            else System.arraycopy(sources[i], 1, targets[i], 0, 3);
        }, (Object) targets);
    }

    @InEachWay
    void aBadArraycopyCopiesNothing(Device device) {
        int[][] ranges =
                {{2, 0, 3}, {0, 2, 3}, {-1, 0, 1}, {0, -1, 1}, {0, 0, -1}, {1, 1, Integer.MAX_VALUE}, {5, 0, 0}};
        for (int[] range : ranges) Oracle.check(device, () -> copiesBadlyOnce(ints(4), range[0], range[1], range[2]));
        for (Object source : new Object[] {null, new float[4], new Integer[4], "no array"}) {
            Oracle.check(device, () -> copiesBadlyOnce(source, 0, 0, 0));
        }
    }

    static Case arraycopyStopsAtAnElementOfTheWrongClass() {
        Object[][] sources = filled(new Object[N][], k -> new Object[] {"a", k == 90 ? 1 : null, "c"});
        String[][] targets = new String[N][3];
        return Case.throwing(N, i -> System.arraycopy(sources[i], 0, targets[i], 0, 3), (Object) targets);
    }

    static Case aSplittableRandomForEachItem(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            SplittableRandom random = new SplittableRandom(i), split = random.split();
            int h = mix(mix(mix(random.nextInt(), random.nextLong()), random.nextDouble()), split.nextBoolean());
            h = mix(mix(h, random.nextInt(1 + i)), random.nextInt(-5, 1_500_000_000));
            out[i] = mix(mix(h, split.nextLong(1L << 62 | i)), split.nextDouble(-1, i));
        }, out);
    }

    static Case oldGeneratorsAdvance() {
        SplittableRandom root = new SplittableRandom(1);
        SplittableRandom[] generators = filled(new SplittableRandom[N], k -> root.split());
        double[] out = new double[N];
        return Case.of(N, i -> {
            for (int k = 0; k < i % 4; k++) out[i] += generators[i].nextDouble();
        }, out, Snapshot.of(() -> Arrays.stream(generators).mapToLong(SplittableRandom::nextLong).toArray()));
    }

    static Case aRandomForEachItem() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            Random random = new Random(i);
            out[i] = mix(mix(random.nextInt(1 + i), random.nextDouble()), random.nextFloat());
        }, out);
    }

    private static final LongBinaryOperator[] EXACT = {
        (a, b) -> Math.addExact((int) a, (int) b), (a, b) -> Math.subtractExact((int) a, (int) b),
        (a, b) -> Math.multiplyExact((int) a, (int) b), Math::addExact, Math::subtractExact, Math::multiplyExact,
        (a, b) -> Math.toIntExact(a), (a, b) -> Math.negateExact(a), (a, b) -> Math.absExact((int) a),
        (a, b) -> Math.incrementExact((int) a), (a, b) -> StrictMath.multiplyExact(a, (int) b)
    };

    private static boolean overflows(int operation, long a, long b) {
        try {
            EXACT[operation].applyAsLong(a, b);
            return false;
        } catch (ArithmeticException e) {
            return true;
        }
    }

    /** Only the item {@code failing} keeps operands that overflow. */
    private static Case exactArithmetic(int failing, long a, long b) {
        int n = 100 * EXACT.length;
        long[] left = longs(n), right = Arrays.copyOfRange(longs(n + 1), 1, n + 1), out = new long[n];
        for (int k = 0; k < n; k++) {
            if (overflows(k % EXACT.length, left[k], right[k])) {
                left[k] >>= 49;
                right[k] >>= 49;
            }
        }
        if (failing >= 0) {
            left[failing] = a;
            right[failing] = b;
        }
        return Case.of(n, i -> out[i] = EXACT[i % EXACT.length].applyAsLong(left[i], right[i]), out)
                .throwingIf(failing >= 0);
    }

    @InEachWay
    void exactArithmeticThrowsOnlyOnOverflow(Device device) {
        Oracle.check(device, () -> exactArithmetic(-1, 0, 0));
        long least = Long.MIN_VALUE, most = Integer.MAX_VALUE;
        long[][] barely = {{most, 1}, {0, -most - 1}, {46341, 46341}, {least, -1}, {0, least}, {least, -1},
            {most + 1, 0}, {least, 0}, {-most - 1, 0}, {most, 0}, {1L << 33, 1 << 30}};
        for (int k = 0; k < barely.length; k++) {
            int operation = k;
            Oracle.check(device, () -> exactArithmetic(110 + operation, barely[operation][0], barely[operation][1]));
        }
    }

    static Case strictMathThatHasBytecodeOnEveryJdk() {
        double[] in = doubles(N + 1);
        int[] out = new int[N];
        return Case.of(N, i -> {
            int h = mix(mix(0, StrictMath.exp(in[i])), StrictMath.cbrt(in[i]));
            out[i] = mix(mix(h, StrictMath.pow(in[i], in[i + 1])), StrictMath.hypot(in[i], in[i + 1]));
        }, out);
    }

    @InEachWay
    void strictMathThatWasNative(Device device) {
        assumeTrue(device.compilesStrictMath(), "these methods are native before JDK 21");
        Oracle.check(device, () -> {
            double[] in = doubles(N + 1);
            int[] out = new int[N];
            return Case.of(N, i -> {
                int h = mix(mix(mix(0, StrictMath.sin(in[i])), StrictMath.log(in[i])), StrictMath.tanh(in[i]));
                out[i] = mix(mix(h, StrictMath.atan2(in[i], in[i + 1])), StrictMath.asin(in[i]));
            }, out);
        });
    }
}
