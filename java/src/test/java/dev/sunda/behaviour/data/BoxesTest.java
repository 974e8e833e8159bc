package dev.sunda.behaviour.data;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.doubles;
import static dev.sunda.behaviour.harness.Samples.filled;
import static dev.sunda.behaviour.harness.Samples.longs;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.Oracle;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Tag;

/** Boxes, with the identity that their caches give them, and the methods that records are given. */
@Tag("behaviour")
@Tag("every-device")
@Tag("heap")
class BoxesTest extends CaseSuite {
    private static final int N = 300;

    static Case arithmeticOnBoxes(int n) {
        long[] out = new long[n];
        return Case.of(n, i -> {
            Integer count = i - 130;
            Long sum = 0L;
            Double half = i / 2.0;
            for (int k = 0; k < i % 4; k++) sum += ++count;
            out[i] = sum + half.longValue() + count.hashCode();
        }, out);
    }

    static Case smallValuesHaveOneBoxEach() {
        Integer[] old = filled(new Integer[N], k -> k - 150);
        int[] out = new int[N];
        return Case.of(N, i -> {
            Integer a = i - 150, b = i - 150;
            Long c = i - 150L, d = i - 150L;
            Character e = (char) i, f = (char) i;
            Boolean even = i % 2 == 0;
            out[i] = mix(mix(mix(mix(mix(0, a == b), a == old[i]), c == d), e == f), even == Boolean.TRUE);
        }, out);
    }

    static Case boxesOfEveryTypeEscape() {
        Object[][] out = new Object[N][];
        return Case.of(N, i -> {
            int v = i - 150;
            out[i] = new Object[] {v > 0, (byte) v, (short) v, (char) i, v, (long) v};
            if (i % 3 == 0) out[i] = new Object[] {v / 2f, v / 3.0, out[i][4], out[i][4]};
        }, (Object) out);
    }

    static Case numbersOfMixedClasses() {
        long[] longs = longs(N);
        double[] doubles = doubles(N);
        Number[] numbers = filled(new Number[N], k -> switch (k % 6) {
            case 0 -> Byte.valueOf((byte) k);
            case 1 -> Short.valueOf((short) -k);
            case 2 -> Integer.valueOf(k % 4);
            case 3 -> Long.valueOf(longs[k]);
            case 4 -> Float.valueOf((float) doubles[k]);
            default -> Double.valueOf(doubles[k]);
        });
        int[] out = new int[N];
        return Case.of(N, i -> {
            Number number = numbers[i];
            out[i] = mix(mix(mix(number.hashCode(), number.longValue()), number.floatValue()), number.byteValue());
            out[i] = mix(mix(out[i], number.equals(numbers[(i + 12) % N])), number.equals(2));
        }, out);
    }

    private static <T extends Comparable<T>> T larger(T a, T b) {
        return a.compareTo(b) < 0 ? b : a;
    }

    static Case genericCodeOnBoxes() {
        double[] in = doubles(N + 1), out = new double[N];
        return Case.of(N, i -> out[i] = larger(in[i], in[i + 1]) * larger(i, 100) * larger('m', (char) i), out);
    }

    static Case unboxingNull() {
        Integer[] boxes = filled(new Integer[N], k -> k == 222 ? null : k);
        return Case.throwing(N, i -> boxes[i]++, (Object) boxes);
    }

    static Case optionals() {
        String[] names = {"a", null, "ccc"};
        int[] out = new int[N];
        return Case.of(N, i -> {
            OptionalInt half = i % 2 == 0 ? OptionalInt.of(i / 2) : OptionalInt.empty();
            Optional<Integer> length = Optional.ofNullable(names[i % 3]).map(name -> name.length() * i);
            out[i] = half.orElse(-1) + length.filter(v -> v % 5 != 0).orElseGet(() -> i);
        }, out);
    }

    record Primitives(boolean z, byte b, char c, short s, int i, long l, float f, double d) {}

    record Nested(String name, Primitives inner, Integer box) {}

    private static Primitives primitives(int k) {
        return new Primitives(k % 2 == 0, (byte) -(k % 2), 'c', (short) -9, 4, 1L << 40,
                k % 3 == 0 ? Float.NaN : 0f, k % 5 == 0 ? -0.0 : 0.0);
    }

    static Case equalsAndHashCodeOfRecords() {
        Primitives[] old = filled(new Primitives[N], k -> primitives(k / 7));
        int[] out = new int[N];
        return Case.of(N, i -> {
            Primitives made = primitives(i);
            out[i] = mix(mix(made.hashCode(), made.equals(old[i])), made.equals(i % 2 == 0 ? null : "other"));
        }, out);
    }

    static Case equalsAndHashCodeOfNestedRecords() {
        Nested[] all = filled(new Nested[N], k -> new Nested(
                k % 4 == 0 ? null : "name" + k % 2, k % 7 == 0 ? null : primitives(k % 2), 1000 + k % 3));
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = mix(all[i].hashCode(), all[i].equals(all[(i + 12) % N])), out);
    }

    static Case methodsOfObjects() {
        String[] names = {"a", null, "ccc"};
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = mix(Objects.hash(i, names[i % 3], i * 0.5), Objects.equals(names[i % 3], "a"))
                + Objects.requireNonNullElse(names[i % 3], "none").length() + Objects.checkIndex(i, N), out);
    }

    record Chain(Chain rest, int value) {}

    private static Chain chain(int length) {
        return length == 0 ? null : new Chain(chain(length - 1), length);
    }

    static Case equalsAndHashCodeOfARecursiveRecord() {
        Chain[] chains = filled(new Chain[N], k -> chain(1 + k % 6));
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = mix(chains[i].hashCode(), chains[i].equals(chains[i / 2])), out).needingRoom();
    }

    /** Counts the calls of its hashCode, which throws if the divisor is 0. */
    static final class Counting {
        final int divisor;
        int calls;

        Counting(int divisor) {
            this.divisor = divisor;
        }

        @Override
        public int hashCode() {
            return ++calls / divisor;
        }

        @Override
        public boolean equals(Object other) {
            return this == other;
        }
    }

    record Both(Counting first, Counting second) {}

    /** A record's hashCode need not compile if a component's has an effect, but it must not repeat that effect. */
    @InEachWay
    void aComponentIsHashedOnceWhenTheNextThrows(Device device) {
        Oracle.checkWhereverItRuns(device, BoxesTest::hashesTwoComponents);
    }

    private static Case hashesTwoComponents() {
        Counting[] kept = new Counting[N];
        int[] out = new int[N];
        return Case.of(N, i -> {
            Counting first = kept[i] = new Counting(1);
            try {
                out[i] = new Both(first, new Counting(i % 30)).hashCode();
            } catch (ArithmeticException e) {
                out[i] = -first.calls;
            }
        }, out, kept);
    }
}
