package dev.sunda.behaviour.language;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.doubles;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import org.junit.jupiter.api.Tag;

/** Calls that are not inlined: tail calls, recursions that pass records or lie in each other, and shared methods. */
@Tag("behaviour")
@Tag("every-device")
@Tag("heap")
class DeepCallsTest extends CaseSuite {
    private static final int N = 203;

    private static synchronized int onJvm(int v) {
        return v + 1;
    }

    private static long sumDown(int k, long total) {
        return k == 0 ? total : sumDown(k - 1, total * 3 + k);
    }

    static Case tailCallsNeedNoStack() {
        long[] out = new long[N];
        return Case.of(N, i -> out[i] = sumDown(i % 50 == 1 ? 3000 : i, i), out);
    }

    private static long triangle(int k, long total) {
        return k == 0 ? total : triangle(k - 1, total + k);
    }

    static Case endlessTailCallsOverflowTheStack() {
        long[] out = new long[N];
        return Case.of(N, i -> {
            try {
                out[i] = triangle(i == 77 ? -1 : i, 0);
            } catch (StackOverflowError e) {
                out[i] = -1;
            }
        }, out).handingBack(1);
    }

    private static int storesThenThrows(int[] out, int i, int depth) {
        out[i] += depth;
        return depth == 0 ? 100 / (i - 150) : storesThenThrows(out, i, depth - 1);
    }

    static Case tailCallsAreInAStackTrace() {
        int[] out = new int[N];
        return Case.throwing(N, i -> storesThenThrows(out, i, i % 11), out);
    }

    record Point(double x, double y) {}

    record Hit(Point at, int bounces) {}

    private static Hit bounce(Point from, int depth, int[] out, int i) {
        out[i]++;
        if (depth == 0) return new Hit(from, i % 67 == 5 ? onJvm(i) : 0);
        Hit hit = bounce(new Point(from.y + depth, from.x / 2), depth - 1, out, i);
        return hit.bounces % 3 == 2 ? hit : new Hit(new Point(hit.at.x - from.x, hit.at.y * from.y), hit.bounces + 1);
    }

    static Case recordsInSuspendedCallsAreHandedBack() {
        int[] counts = new int[N];
        double[] out = new double[N];
        return Case.of(N, i -> {
            Hit hit = bounce(new Point(i, 2), i % 9, counts, i);
            out[i] = hit.at.x + hit.at.y * hit.bounces;
        }, out, counts).leaving(3);
    }

    private static Point nearer(Point best, int depth) {
        if (depth == 0) return best;
        Point found = nearer(depth % 3 == 0 ? new Point(best.x, best.y) : best, depth - 1);
        return found == best ? new Point(best.x + 1, depth) : found;
    }

    static Case aRecordKeepsItsIdentityThroughACall() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            Point start = new Point(i, 0), found = nearer(start, i % 6);
            out[i] = mix(mix(mix(0, found == start), found.x), found.y);
        }, out).needingRoom();
    }

    static final class Cell {
        int count;
    }

    record Owner(Cell cell) {}

    private static void visit(int depth, Owner owner, Cell root, Cell current) {
        current.count++;
        if (depth == 0) return;
        visit(depth - 1, owner, root, new Cell());
        root.count += 10;
        owner.cell.count += 100;
    }

    static Case oneObjectIsAFixedAndAVaryingArgument() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            Cell root = new Cell();
            visit(i % 4, new Owner(new Cell()), root, root);
            out[i] = root.count;
        }, out).needingRoom();
    }

    static Case aVaryingArgumentIsAFieldOfAFixedOne() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            Owner owner = new Owner(new Cell());
            visit(i % 4, owner, new Cell(), owner.cell);
            out[i] = owner.cell.count;
        }, out).needingRoom();
    }

    private static void visitAtEachLevel(int depth, Cell shared) {
        if (depth > 0) visitAtEachLevel(depth - 1, shared);
        visit(depth, new Owner(new Cell()), new Cell(), shared);
    }

    static Case anOuterRecursionsFixedArgumentVariesInAnInnerOne() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            Cell shared = new Cell();
            visitAtEachLevel(i % 4, shared);
            out[i] = shared.count;
        }, out).needingRoom();
    }

    private static int inner(int[] out, int i, int k) {
        out[i] ^= k;
        return k == 0 ? i % 41 == 9 ? onJvm(i) : 1 : inner(out, i, k - 1) * 3 + k;
    }

    private static int outer(int[] out, int i, int k) {
        return k == 0 ? 2 : outer(out, i, k - 1) * 5 + inner(out, i, k) - outer(out, i, k / 3);
    }

    static Case oneRecursionInAnotherIsHandedBackWithBoth() {
        int[] marks = new int[N], out = new int[N];
        return Case.of(N, i -> out[i] = outer(marks, i, 1 + i % 5), out, marks).leaving(5);
    }

    private static double[][] times(double[][] a, double[][] b) {
        double[][] product = new double[a.length][b[0].length];
        for (int row = 0; row < a.length; row++) {
            for (int column = 0; column < b[0].length; column++) {
                for (int k = 0; k < b.length; k++) product[row][column] += a[row][k] * b[k][column];
            }
        }
        return product;
    }

    private static double[][] inverse(double[][] a) {
        double determinant = a[0][0] * a[1][1] - a[0][1] * a[1][0];
        return new double[][] {
            {a[1][1] / determinant, -a[0][1] / determinant}, {-a[1][0] / determinant, a[0][0] / determinant}
        };
    }

    /** As much arithmetic on small matrices as a step of a Kalman filter has. */
    private static double[][] step(double[][] state, double[][] model, double[][] noise) {
        double[][] predicted = times(times(model, state), inverse(model));
        double[][] gain = times(times(predicted, noise), inverse(times(times(noise, predicted), model)));
        return times(times(gain, predicted), noise);
    }

    static Case fourStepsOnSmallMatrices() {
        double[][] model = {{1, 0.1}, {0.2, 1}}, noise = {{0.9, 0.3}, {0.1, 0.7}};
        double[] in = doubles(N), out = new double[N];
        return Case.of(N, i -> {
            double[][] state = {{2 + i, 0.5}, {Math.signum(in[i]), 3}};
            state = step(step(step(step(state, model, noise), model, noise), model, noise), model, noise);
            out[i] = state[0][0] - state[1][1];
        }, out).needingRoom();
    }
}
