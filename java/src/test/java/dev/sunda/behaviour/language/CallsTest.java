package dev.sunda.behaviour.language;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.doubles;
import static dev.sunda.behaviour.harness.Samples.ints;
import static dev.sunda.behaviour.harness.Samples.longs;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.DoubleUnaryOperator;
import java.util.function.IntConsumer;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Tag;

/** Calls of every kind, and bodies that are not lambda expressions. */
@Tag("behaviour")
@Tag("every-device")
class CallsTest extends CaseSuite {
    private static double[] staticOut;

    static Case argumentsAndResultsOfEveryType(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> out[i] =
                digest(odd(i), low(i * 9), 1L << i, (short) -i, half(i), letter(-i), i / 3f, n), out);
    }

    private static int digest(boolean z, byte b, long l, short s, double d, char c, float f, int v) {
        return mix(mix(mix(mix(mix(mix(mix(v, z), b), l), s), d), c), f);
    }

    private static boolean odd(int v) {
        return v % 2 != 0;
    }

    private static byte low(int v) {
        return (byte) v;
    }

    private static char letter(int v) {
        return (char) v;
    }

    private static double half(long v) {
        return v / 2.0;
    }

    static Case oneCalleeWithEveryKindOfArgument(int n) {
        int[] in = ints(n), out = new int[n];
        return Case.of(n, i -> out[i] = mix(mix(digits(1234) + digits(n), digits(i)), digits(digits(in[i]))) + i, out);
    }

    private static int digits(int v) {
        int sum = 0;
        for (; v != 0; v /= 10) sum += v % 10;
        return sum;
    }

    static Case callsIntoTheJdk(int n) {
        int[] sorted = ints(100), keys = ints(n), out = new int[n];
        double[] sortedReals = doubles(50), realKeys = doubles(n);
        Arrays.sort(sorted);
        Arrays.sort(sortedReals);
        return Case.of(n, i -> {
            int h = mix(Integer.rotateLeft(keys[i], i), Math.floorMod(keys[i], n));
            h = mix(mix(h, Arrays.binarySearch(sorted, keys[i])), Arrays.binarySearch(sortedReals, realKeys[i]));
            out[i] = mix(mix(h, Arrays.binarySearch(sorted, i % 50, 60, i)), Objects.checkIndex(i, n));
        }, out);
    }

    static Case jdkCalleeThatStores(int n) {
        long[] out = longs(5 * n);
        return Case.of(n, i -> Arrays.fill(out, 5 * i, 5 * i + i % 6, -i), out);
    }

    static Case staticMethodReference(int n) {
        staticOut = new double[n];
        return Case.of(n, CallsTest::storeInt, staticOut);
    }

    static Case methodReferenceThatWidensAndDropsItsResult(int n) {
        staticOut = new double[n];
        return Case.of(n, CallsTest::storeDouble, staticOut);
    }

    private static void storeInt(int i) {
        staticOut[i] += i + 1;
    }

    private static long storeDouble(double i) {
        return (long) (staticOut[(int) i] += i / 4);
    }

    interface Shape {
        int area(int scale);

        default int twice(int scale) {
            return doubled(area(scale));
        }

        private int doubled(int v) {
            return sum(v, v);
        }

        static int sum(int a, int b) {
            return a + b;
        }
    }

    static class Square implements Shape {
        final int side;
        final long[] out;

        Square(int n) {
            side = n;
            out = new long[n];
        }

        @Override
        public int area(int scale) {
            return side * side * scale;
        }

        void fill(int i) {
            out[i] += area(i);
        }

        final void fillWide(long i) {
            out[(int) i] += secret() + (i << 32);
        }

        private int secret() {
            return side + 1;
        }
    }

    static class Frame extends Square {
        Frame(int n) {
            super(n);
        }

        @Override
        public int area(int scale) {
            return super.area(scale) - 1;
        }

        @Override
        public int twice(int scale) {
            return super.twice(scale) + secret();
        }

        private int secret() {
            return 1000;
        }

        Case superReference() {
            return Case.of(out.length, super::fill, out);
        }
    }

    static final class PlainFrame extends Frame {
        PlainFrame(int n) {
            super(n);
        }
    }

    record Line(int length) implements Shape {
        @Override
        public int area(int scale) {
            return length - scale;
        }

        @Override
        public int twice(int scale) {
            return Shape.super.twice(scale) + 3;
        }
    }

    private static Square anySquare(int n) {
        return n % 3 == 0 ? new Square(n) : n % 3 == 1 ? new Frame(n) : new PlainFrame(n);
    }

    static Case boundMethodReference(int n) {
        Square square = anySquare(n);
        return Case.of(n, square::fill, square.out);
    }

    static Case boundReferenceThatWidensAndCallsAPrivateMethod(int n) {
        Square square = new Frame(n);
        return Case.of(n, square::fillWide, square.out);
    }

    static Case superMethodReference(int n) {
        return new Frame(n).superReference();
    }

    static Case interfaceCallsOnACapturedReceiver(int n) {
        Shape shape = n % 4 == 0 ? new Line(n) : anySquare(n);
        int[] out = new int[n];
        return Case.of(n, i -> out[i] = mix(shape.area(i), shape.twice(i)), out);
    }

    static Case twoReceiversOfOneType(int n) {
        Shape first = new Line(n), second = n % 2 == 0 ? new Line(3) : new Square(n);
        int[] out = new int[n];
        return Case.of(n, i -> out[i] = i % 3 == 0 ? first.area(i) : second.area(i), out);
    }

    static Case nullReceiverInABranchNotTaken(int n) {
        Shape shape = n % 2 == 0 ? null : new Line(n);
        int[] out = new int[n];
        return Case.of(n, i -> out[i] = shape == null ? i : shape.area(i), out);
    }

    static Case capturedLambdas(int n) {
        IntUnaryOperator scale = v -> v * n;
        DoubleUnaryOperator root = Math::sqrt;
        double[] out = new double[n];
        return Case.of(n, i -> out[i] = root.applyAsDouble(scale.applyAsInt(i)), out);
    }

    static Case composedBodies(int n) {
        int[] out = new int[n];
        IntConsumer first = i -> out[i] += i;
        return Case.of(n, first.andThen(i -> out[i] *= 3), out);
    }

    static Case anonymousClass(int n) {
        int[] out = new int[n];
        return Case.of(n, new IntConsumer() {
            private final int offset = n * 2;

            @Override
            public void accept(int i) {
                out[i] += i + offset;
            }
        }, out);
    }

    record Scale(double factor, double[] data) implements IntConsumer {
        @Override
        public void accept(int i) {
            data[i] *= factor();
        }
    }

    static Case recordAsBody(int n) {
        double[] data = doubles(n);
        return Case.of(n, new Scale(n / 3.0, data), data);
    }

    abstract static class Filler implements IntConsumer {
        int[] out;

        @Override
        public void accept(int i) {
            out[i] += valueAt(i);
        }

        abstract int valueAt(int i);
    }

    static Case inheritedAccept(int n) {
        Filler filler = new Filler() {
            @Override
            int valueAt(int i) {
                return i * n;
            }
        };
        filler.out = new int[n];
        return Case.of(n, filler, filler.out);
    }

    interface Target extends IntConsumer {
        int[] out();

        @Override
        default void accept(int i) {
            out()[i] += i + 1;
        }
    }

    static Case acceptAsADefaultMethod(int n) {
        int[] out = new int[n];
        return Case.of(n, (Target) () -> out, out);
    }
}
