package dev.sunda.behaviour.language;

import static dev.sunda.behaviour.harness.Samples.filled;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Snapshot;
import java.util.Arrays;
import java.util.Comparator;
import java.util.function.BiFunction;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Function;
import java.util.function.IntBinaryOperator;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.IntSupplier;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.Tag;

/** Lambdas and method references as data, and those that an item makes. */
@Tag("behaviour")
@Tag("every-device")
class LambdasTest extends CaseSuite {
    private static final int N = 203;

    static class Cell {
        int value;

        Cell(int value) {
            this.value = value;
        }

        int plus(int v) {
            return value + v;
        }

        int value() {
            return value;
        }
    }

    static final class Negating extends Cell {
        Negating(int value) {
            super(value);
        }

        @Override
        int plus(int v) {
            IntUnaryOperator inherited = super::plus;
            return -inherited.applyAsInt(v);
        }
    }

    private static IntUnaryOperator times(int factor) {
        return v -> v * factor;
    }

    static Case aTableOfCapturedLambdas() {
        IntUnaryOperator[] table = {times(3), v -> v ^ 5, Math::abs, times(-7), new Cell(9)::plus, Integer::reverse};
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = table[i % 6].applyAsInt(table[i / 6 % 6].applyAsInt(i)), out);
    }

    static Case capturedCompositions() {
        IntUnaryOperator chain = times(3).andThen(v -> v + 1).compose(times(5)).andThen(times(2).andThen(Math::abs));
        IntPredicate even = v -> v % 2 == 0, test = even.negate().and(v -> v > 20).or(v -> v == 4);
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = test.test(i) ? chain.applyAsInt(i - 99) : 0, out);
    }

    private static double integrate(DoubleUnaryOperator f, int steps) {
        double sum = 0;
        for (int k = 0; k < steps; k++) sum += f.applyAsDouble((k + 0.5) / steps);
        return sum;
    }

    static Case madeInsideWithCapturesOfEveryWidth(int n) {
        double[] weights = {0.5, 2, -1}, out = new double[n];
        return Case.of(n, i -> {
            long wide = (long) i << 33;
            float narrow = i / 3f;
            byte tiny = (byte) i;
            out[i] = integrate(x -> x * wide + narrow * weights[i % 3] + tiny, 1 + i % 5) + integrate(x -> x * x, 3);
        }, out);
    }

    static Case chosenInABranchAndReplacedInALoop() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            IntBinaryOperator step = i % 3 == 0 ? Math::max : i % 3 == 1 ? (a, b) -> a * i + b : Integer::sum;
            for (int k = 0; k < i % 5; k++) {
                out[i] = step.applyAsInt(out[i], k + 1);
                int seen = out[i];
                if (seen % 2 == 0) step = (a, b) -> a - b * seen;
            }
        }, out);
    }

    private static void repeat(int times, IntConsumer action) {
        for (int k = 0; k < times; k++) action.accept(k);
    }

    static Case nestedLambdasWriteWhatTheyCapture() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            int[] sum = {i};
            Cell count = new Cell(0);
            repeat(i % 4, a -> repeat(a + 1, b -> {
                sum[0] = sum[0] * 3 + a * b;
                out[i] += ++count.value;
            }));
            out[i] += sum[0] * count.value;
        }, out);
    }

    static Case everyKindOfMethodReference() {
        Cell[] cells = filled(new Cell[N], k -> k % 3 == 0 ? new Negating(k) : new Cell(k));
        double[] out = new double[N];
        return Case.of(N, i -> {
            IntUnaryOperator bound = cells[i]::plus;
            ToLongFunction<Cell> unbound = Cell::value;
            IntFunction<Cell> constructor = Negating::new;
            IntFunction<long[]> array = long[]::new;
            IntToDoubleFunction widening = Math::sqrt;
            BiFunction<Cell, Integer, Integer> boxing = Cell::plus;
            out[i] = bound.applyAsInt(2) + unbound.applyAsLong(cells[i]) * array.apply(3).length
                    + widening.applyAsDouble(i) + boxing.apply(constructor.apply(i), 1000);
        }, out);
    }

    static Case curriedAndComposedInside() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            Function<Integer, IntUnaryOperator> adder = a -> b -> a + b;
            out[i] = adder.apply(i).andThen(times(i)).compose(IntUnaryOperator.identity()).applyAsInt(7);
        }, out);
    }

    static Case comparators() {
        Cell[] cells = filled(new Cell[N], k -> new Cell(k * 37 % 11));
        Comparator<Cell> order = Comparator.<Cell>comparingInt(cell -> cell.value % 3).thenComparingInt(Cell::value);
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = order.compare(cells[i], cells[N - 1 - i]) * 10
                + Comparator.comparingInt(Cell::value).compare(cells[i], cells[7]), out);
    }

    static Case aLambdaEscapesAndIsCalledAfterTheLaunch() {
        IntSupplier[] made = new IntSupplier[N];
        Cell[] cells = filled(new Cell[N], Cell::new);
        return Case.of(N, i -> {
            Cell own = new Cell(i * 2), old = cells[i];
            made[i] = i % 3 == 0 ? () -> 5 : i % 3 == 1 ? own::value : () -> own.value + old.value++ + i;
            own.value++;
        }, Snapshot.of(() -> Arrays.stream(made).mapToInt(IntSupplier::getAsInt).toArray()), cells);
    }

    static Case aBoundReferenceToNull() {
        Cell[] cells = filled(new Cell[N], k -> k == 101 ? null : new Cell(k));
        int[] out = new int[N];
        return Case.throwing(N, i -> {
            IntSupplier neverCalled = cells[i]::value;
            out[i]++;
        }, out);
    }

    static Case throwsInsideALambdaMadeInside() {
        int[] out = new int[N];
        return Case.throwing(N, i -> repeat(3, k -> out[i] += 100 / (i + k - 160)), out);
    }

    private static synchronized int applyOnJvm(IntUnaryOperator function) {
        return function.applyAsInt(4);
    }

    static Case aLambdaIsAliveWhenItsItemIsHandedBack() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            Cell calls = new Cell(0);
            IntUnaryOperator counting = v -> v * i + ++calls.value;
            out[i] += counting.applyAsInt(1);
            if (i % 50 == 7) out[i] += applyOnJvm(counting);
            out[i] += counting.applyAsInt(2) * calls.value;
        }, out).leaving(4);
    }
}
