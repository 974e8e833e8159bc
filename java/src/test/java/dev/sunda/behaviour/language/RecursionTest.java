package dev.sunda.behaviour.language;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.filled;
import static dev.sunda.behaviour.harness.Samples.ints;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Tag;

/** Methods that call themselves. A device's stack must hold a few dozen frames; deeper items may be handed back. */
@Tag("behaviour")
@Tag("every-device")
@Tag("heap")
class RecursionTest extends CaseSuite {
    private static final int N = 203;

    private static int fibonacci(int k) {
        return k < 2 ? k : fibonacci(k - 1) + fibonacci(k - 2);
    }

    private static long gcd(long a, long b) {
        return b == 0 ? a : gcd(b, a % b);
    }

    private static int ackermann(int m, int k) {
        return m == 0 ? k + 1 : k == 0 ? ackermann(m - 1, 1) : ackermann(m - 1, ackermann(m, k - 1));
    }

    static Case pure(int n) {
        long[] out = new long[n];
        return Case.of(n, i -> out[i] = fibonacci(i % 7) * gcd(i * 91L, 1001) + fibonacci(3), out);
    }

    static Case aCallIsTheArgumentOfAnother() {
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = ackermann(i % 3, i % 5), out);
    }

    private static double carries(int depth, boolean z, byte b, char c, long l, float f, double d, int[] table) {
        if (depth == 0) return d;
        double deeper = carries(depth - 1, !z, (byte) (b * 7), (char) (c - 9), l * -3, f / 3, d + f, table);
        return deeper * 0.5 + mix(mix(mix(mix(mix(table[depth], z), b), c), l), f);
    }

    static Case valuesOfEveryTypeSurviveACall() {
        int[] first = ints(9), second = new int[9];
        double[] out = new double[N];
        return Case.of(N, i -> out[i] = i * 0.25
                + carries(i % 9, i > 99, (byte) i, (char) i, i * 1L << 35, i, -i, i % 2 == 0 ? first : second), out);
    }

    private static int down(int v) {
        return v <= 0 ? 1 : v % 3 == 0 ? across(v - 1) + 1 : 2 * up(v / 2);
    }

    private static int across(int v) {
        return down(v - 4) - v;
    }

    private static int up(int v) {
        return v % 2 == 0 ? across(v) : v < 3 ? 5 : up(v - 1) ^ down(v / 3);
    }

    static Case threeMethodsCallEachOther() {
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = i % 2 == 0 ? down(i % 60) : up(i % 40), out);
    }

    private static int queens(int size, int columns, int left, int right) {
        int all = (1 << size) - 1, count = columns == all ? 1 : 0;
        for (int free = all & ~(columns | left | right); free != 0; free &= free - 1) {
            int bit = free & -free;
            count += queens(size, columns | bit, (left | bit) << 1, (right | bit) >> 1);
        }
        return count;
    }

    static Case inALoopAndFromALoop() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            for (int size = i % 3; size < 3 + i % 4; size++) out[i] = out[i] * 7 + queens(size, 0, 0, i % 5);
        }, out);
    }

    private static void quicksort(int[] values, int from, int to) {
        if (to - from < 2) return;
        int split = from;
        for (int k = from; k < to; k++) {
            if (values[k] > values[to - 1]) continue;
            int moved = values[k];
            values[k] = values[split];
            values[split++] = moved;
        }
        quicksort(values, from, split - 1);
        quicksort(values, split, to);
    }

    static Case sortsItsOwnPartOfAnArray() {
        int[] values = ints(12 * N);
        return Case.of(N, i -> quicksort(values, 12 * i, 12 * i + i % 13), values);
    }

    static final class Tree {
        int key, size;
        Tree left, right;

        Tree(int key) {
            this.key = key;
        }

        static Tree insert(Tree tree, int key) {
            if (tree == null) return new Tree(key);
            if (key < tree.key) tree.left = insert(tree.left, key);
            else tree.right = insert(tree.right, key);
            return tree;
        }

        static Tree of(int keys, int seed) {
            Tree tree = null;
            for (int k = 0; k < keys; k++) tree = insert(tree, mix(mix(seed, k), 1) >>> 24);
            return tree;
        }

        int countWithin(int low, int high) {
            return (key >= low && key <= high ? 1 : 0)
                    + (left != null && key >= low ? left.countWithin(low, high) : 0)
                    + (right != null && key <= high ? right.countWithin(low, high) : 0);
        }

        static int mirror(Tree tree) {
            if (tree == null) return 0;
            Tree left = tree.left;
            tree.left = tree.right;
            tree.right = left;
            return tree.size = 1 + mirror(tree.left) + mirror(tree.right);
        }
    }

    static Case searchesOneSharedTree() {
        Tree tree = Tree.of(100, 1);
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = tree.countWithin(i, i + i % 30), out);
    }

    static Case rewritesATreeOfItsOwn() {
        Tree[] trees = filled(new Tree[N], k -> Tree.of(k % 10, k));
        return Case.of(N, i -> Tree.mirror(trees[i]), (Object) trees).needingRoom();
    }

    static Case buildsTreesThatEscape() {
        Tree[] trees = new Tree[N];
        return Case.of(N, i -> trees[i] = Tree.of(i % 6, i), (Object) trees).needingRoom();
    }

    interface Term {
        double at(double x);
    }

    record Variable() implements Term {
        @Override
        public double at(double x) {
            return x;
        }
    }

    record Sum(Term left, Term right) implements Term {
        @Override
        public double at(double x) {
            return left.at(x) + right.at(x);
        }
    }

    record Scaled(double factor, Term term) implements Term {
        @Override
        public double at(double x) {
            return factor * term.at(x - 1);
        }
    }

    private static Term term(int code) {
        if (code < 2) return new Variable();
        return code % 2 == 0 ? new Sum(term(code / 2), term(code / 5)) : new Scaled(code * 0.1, term(code / 3));
    }

    static Case throughAnInterface() {
        Term[] terms = filled(new Term[N], RecursionTest::term);
        Term shared = term(92);
        double[] out = new double[N];
        return Case.of(N, i -> out[i] = terms[i].at(i) - shared.at(i), out);
    }

    record Range(int low, int high) {}

    private static Range extremes(int[] values, int from, int count) {
        if (count == 1) return new Range(values[from], values[from]);
        Range a = extremes(values, from, count / 2), b = extremes(values, from + count / 2, count - count / 2);
        return new Range(Math.min(a.low, b.low), Math.max(a.high, b.high));
    }

    static Case returnsNewObjects() {
        int[] values = ints(N + 4), out = new int[N];
        return Case.of(N, i -> {
            Range range = extremes(values, i, 1 + i % 4);
            out[i] = mix(range.low, range.high);
        }, out);
    }

    private static void tally(Tree counter, int depth) {
        counter.size += depth;
        for (int k = 0; k < depth; k++) tally(counter, k);
    }

    static Case aTemporaryIsWrittenAtEveryDepth() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            Tree counter = new Tree(i);
            tally(counter, i % 5);
            out[i] = counter.size * counter.key;
        }, out);
    }

    static Case aLambdaCallsItself() {
        IntUnaryOperator[] factorial = new IntUnaryOperator[1];
        factorial[0] = k -> k == 0 ? 1 : k * factorial[0].applyAsInt(k - 1);
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = factorial[0].applyAsInt(i % 14), out);
    }

    private static int descend(int[] out, int i, int depth, int divisor) {
        out[i] = out[i] * 3 + depth;
        int below = depth == 0 ? 100 / divisor : descend(out, i, depth - 1, divisor);
        out[i] += below;
        return below + 1;
    }

    static Case throwsFromDepthWithEveryFrameInItsTrace() {
        int[] out = new int[N];
        return Case.throwing(N, i -> descend(out, i, i % 11, i - 131), out);
    }

    private static int catchesAt(int level, int depth, int[] out, int i) {
        if (depth == 0) return 100 / (i % 40);
        out[i]++;
        if (depth != level) return catchesAt(level, depth - 1, out, i) * 2;
        try {
            return catchesAt(level, depth - 1, out, i) + 1;
        } catch (ArithmeticException e) {
            return -depth;
        }
    }

    static Case isCaughtHalfWayUp() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            int result = catchesAt(1 + i % 3, 5, out, i);
            out[i] += 10 * result;
        }, out).handingBack(6);
    }

    private static synchronized int onJvm(int v) {
        return v + 1;
    }

    private static long leavesAtTheBottom(int[] out, int i, int depth) {
        long kept = (long) ++out[i] << 32 | depth;
        if (depth == 0) return i % 50 == 3 ? onJvm(i) : i;
        return leavesAtTheBottom(out, i, depth - 1) * 3 + kept + (depth == 2 ? leavesAtTheBottom(out, i, 1) : 0);
    }

    static Case isHandedBackWithAllItsFrames() {
        int[] out = new int[N];
        long[] results = new long[N];
        return Case.of(N, i -> results[i] = leavesAtTheBottom(out, i, i % 7), out, results).leaving(4);
    }

    private static int depthOf(int k) {
        return k == 0 ? 0 : mix(depthOf(k - 1), k);
    }

    static Case aFewItemsGoVeryDeep() {
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = depthOf(i % 100 == 1 ? 3000 : 3), out).handingBack(3);
    }

    static Case aFewItemsGoVeryDeepWithStoresOnTheWay() {
        int[] out = new int[N];
        return Case.of(N, i -> descend(out, i, i % 100 == 1 ? 2000 : 3, 7), out).handingBack(3);
    }
}
