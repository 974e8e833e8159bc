package dev.sunda.behaviour.data;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.ints;
import static dev.sunda.behaviour.harness.Samples.rows;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import org.junit.jupiter.api.Tag;

/** What a lambda can read: captured values, the fields of objects, and static fields. */
@Tag("behaviour")
@Tag("every-device")
public class InputsTest extends CaseSuite {
    private static final int[] TABLE = {3, 1, 4, 1, 5};
    private static final long COMPUTED = Long.parseLong("123456789012");

    private static boolean flag;
    private static byte tiny;
    private static short small;
    private static char letter;
    private static int number;
    private static long large;
    private static float single;
    private static double precise;
    private static int[] staticOut;
    private static Link staticLink;

    static Case capturedValuesOfEveryType(int n) {
        boolean z = n % 2 == 0;
        byte b = (byte) -n;
        short s = (short) (-100 * n);
        char c = (char) -n;
        long l = -5_000_000_000L * n;
        float f = z ? -0f : 1f / n;
        double d = n == 7 ? Double.NaN : Double.MIN_VALUE * n;
        int[] out = new int[n];
        return Case.of(n, i -> out[i] = mix(mix(mix(mix(mix(mix(mix(i, z), b), s), c), l), f), d), out);
    }

    static Case capturesNothingAndDoesNothing(int n) {
        return Case.of(n, i -> {});
    }

    static Case capturedObjectsComparedAndTestedForNull(int n) {
        Object first = new Object(), second = n % 3 == 0 ? first : n % 3 == 1 ? new Object() : null;
        int[] out = new int[n];
        return Case.of(n, i -> out[i] = first == second ? i : second == null ? -i : 7, out);
    }

    static Case staticsAreReadAtEachLaunch(int n) {
        flag = n % 2 == 0;
        tiny = (byte) -n;
        small = (short) (-100 * n);
        letter = (char) -n;
        number = n * n;
        large = (long) n << 40;
        single = n / 3f;
        precise = n / 7.0;
        staticOut = new int[n];
        return Case.of(n, i -> staticOut[i] =
                mix(mix(mix(mix(mix(mix(mix(mix(i, flag), tiny), small), letter), number), large), single), precise),
                staticOut);
    }

    static Case contentsOfAFinalStaticArrayAreNotConstant(int n) {
        TABLE[2] = n;
        long[] out = new long[n];
        return Case.of(n, i -> out[i] = TABLE[i % TABLE.length] * COMPUTED + TABLE[2], out);
    }

    interface Defaults {
        int[] STEPS = {2, 7, 1};
    }

    static class Base implements Defaults {
        static int shared;
        protected final int[] out;
        int shadowed = 11;
        private final long hidden;

        Base(int n) {
            out = new int[n];
            hidden = -n;
        }

        final long hidden() {
            return hidden;
        }
    }

    static final class Derived extends Base {
        int shadowed = 22;
        private final boolean z;
        private final byte b;
        private final short s;
        private final char c;
        private final float f;
        private final double d;
        private final int[][] grid;

        Derived(int n) {
            super(n);
            z = n % 2 == 0;
            b = (byte) -n;
            s = (short) (-100 * n);
            c = (char) -n;
            f = n / 3f;
            d = n / 7.0;
            grid = rows(2, row -> n);
        }

        Case ownFields() {
            return Case.of(out.length, i -> out[i] =
                    mix(mix(mix(mix(mix(mix(grid[i % 2][i], z), b), s), c), f), d), out);
        }

        Case inheritedFields() {
            return Case.of(out.length, i -> out[i] = mix(shadowed * i + super.shadowed, hidden()), out);
        }

        final class Inner {
            final int scale = out.length + 1;

            Case outerFields() {
                return Case.of(out.length, i -> out[i] = i * scale + b, out);
            }
        }
    }

    static Case fieldsOfThis(int n) {
        return new Derived(n).ownFields();
    }

    static Case inheritedAndShadowedFields(int n) {
        return new Derived(n).inheritedFields();
    }

    static Case fieldsOfAnEnclosingInstance(int n) {
        return new Derived(n).new Inner().outerFields();
    }

    static Case staticsNamedThroughASubclass(int n) {
        Base.shared = n;
        int[] out = new int[n];
        return Case.of(n, i -> out[i] = Derived.shared + Derived.STEPS[i % 3], out);
    }

    record Link(int value, int[] data, Link next) {}

    static Case chainOfFields(int n) {
        Link head = new Link(1, ints(n), new Link(n, null, new Link(3, new int[n], null)));
        return Case.of(n, i -> head.next.next().data[i] = head.data()[i] + head.next.value, head.next.next.data);
    }

    static Case chainThatEndsAtDifferentLinks(int n) {
        Link head = n % 3 == 0 ? null : new Link(1, null, n % 3 == 1 ? null : new Link(n, ints(n), null));
        int[] out = new int[n];
        return Case.of(n, i -> out[i] = head == null ? -i : head.next == null ? head.value : head.next.data[i], out);
    }

    static Case chainFromAStatic(int n) {
        staticLink = new Link(n, null, new Link(2, ints(n), null));
        int[] out = new int[n];
        return Case.of(n, i -> out[i] = staticLink.value + staticLink.next.data[i], out);
    }

    static Case oneArrayThroughAFieldAStaticAndACapture(int n) {
        int[] out = staticOut = new int[n];
        Link link = new Link(0, out, null);
        return Case.of(n, i -> {
            out[i] = i;
            link.data[i] += 5;
            staticOut[i] *= out[i];
        }, out);
    }
}
