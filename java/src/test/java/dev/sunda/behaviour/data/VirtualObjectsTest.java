package dev.sunda.behaviour.data;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.doubles;
import static dev.sunda.behaviour.harness.Samples.filled;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import org.junit.jupiter.api.Tag;

/** Objects that mostly die with their item, in the places where escape analysis tends to go wrong. */
@Tag("behaviour")
@Tag("every-device")
@Tag("heap")
class VirtualObjectsTest extends CaseSuite {
    private static final int N = 203;

    record Vector(double x, double y) {
        Vector plus(Vector other) {
            return new Vector(x + other.x, y + other.y);
        }

        Vector squared() {
            return new Vector(x * x - y * y, 2 * x * y);
        }

        double norm() {
            return x * x + y * y;
        }
    }

    static final class Cell {
        int value;
        Cell next;

        Cell(int value) {
            this.value = value;
        }

        Cell(int value, Cell next) {
            this(value);
            this.next = next;
        }
    }

    static final class Blank {
        boolean z;
        byte b;
        char c;
        short s;
        long l;
        float f;
        double d;
        Object o;
    }

    static Case aSumThatIsStillItsOldStartInSomeItems() {
        Vector[] starts = filled(new Vector[N], k -> k % 50 == 49 ? null : new Vector(k, -k));
        double[] out = new double[N];
        return Case.throwing(N, i -> {
            Vector sum = starts[i];
            for (int k = 0; k < i % 7 % 3; k++) sum = sum.plus(new Vector(k, i));
            for (int k = 0; k < 3; k++) out[i] += sum.x() * k + sum.y();
        }, out);
    }

    static Case fieldsStartAtZeroAndAreNarrowed(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            for (int k = 0; k < 2; k++) {
                Blank e = new Blank();
                if ((i + k) % 3 == 0) {
                    e.d = e.f = e.l = e.s = e.b = (byte) (e.c -= (char) i);
                    e.z = true;
                    e.o = e;
                }
                out[i] = mix(mix(mix(mix(mix(mix(mix(out[i] + e.b, e.z), e.c), e.s), e.l), e.f), e.d), e.o == null);
            }
        }, out);
    }

    static Case carriedRoundADivergentLoop(int n) {
        double[] out = new double[n];
        return Case.of(n, i -> {
            Vector c = new Vector(i % 37 / 15.0 - 2, i % 11 / 10.0), z = new Vector(0, 0);
            for (int k = 0; k < 12 && z.norm() < 4; k++) z = z.squared().plus(c);
            out[i] = z.x() - z.y();
        }, out);
    }

    static Case madeInEitherBranch(int n) {
        double[] in = doubles(n), out = new double[n];
        return Case.of(n, i -> {
            Vector v = in[i] > 0 ? new Vector(in[i], 1) : i % 2 == 0 ? new Vector(2, i).squared() : new Vector(0, 0);
            out[i] = v.plus(v).norm();
        }, out);
    }

    static Case oldOnOnePathAndNewOnTheOther(int n) {
        Cell[] cells = filled(new Cell[n], Cell::new);
        int[] out = new int[n];
        return Case.of(n, i -> {
            Cell cell = i % 3 == 0 ? cells[i] : new Cell(-i);
            cell.value += 5;
            out[i] = mix(mix(cell.value, cells[i].value), cell == cells[i]);
        }, out, cells);
    }

    static Case theBestSoFarIsNullAtFirst(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            Cell best = null;
            for (int k = 0; k < i % 6; k++) {
                Cell candidate = mix(i, k) % 3 == 0 ? null : new Cell(mix(k, i) >> 20);
                if (candidate != null && (best == null || candidate.value < best.value)) best = candidate;
            }
            out[i] = best == null ? -1 : best.value;
        }, out);
    }

    static Case isNullForOneItem() {
        int[] out = new int[N];
        return Case.throwing(N, i -> {
            Cell cell = i == 144 ? null : new Cell(i);
            out[i]++;
            out[i] += cell.value;
        }, out);
    }

    static Case aliasedOnOnePath(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            Cell a = new Cell(1), b = i % 2 == 0 ? a : new Cell(1);
            b.value += i;
            a.value *= 3;
            out[i] = mix(mix(a.value, b.value), a == b);
        }, out);
    }

    static Case eitherOfTwoIsWritten(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            Cell even = new Cell(0), odd = new Cell(0);
            for (int bits = i; bits != 0; bits >>= 1) (bits % 2 == 0 ? even : odd).value += bits;
            out[i] = mix(even.value, odd.value);
        }, out);
    }

    static Case swappedRoundALoop(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            Cell first = new Cell(1), a = first, b = new Cell(i);
            for (int k = 0; k < i % 5; k++) {
                Cell old = a;
                a = b;
                b = old;
                a.value += b.value;
            }
            out[i] = mix(mix(mix(a.value, b.value), first.value), first == a);
        }, out);
    }

    /** One {@code new} makes both objects, which must not be taken for one. */
    static Case theLastTurnsObjectIsStillAlive(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            Cell previous = new Cell(0), current = previous;
            for (int k = 0; k < i % 5; k++) {
                previous = current;
                if (k != 2) current = new Cell(previous.value + i);
                previous.value++;
                out[i] = mix(out[i], previous == current);
            }
            out[i] += mix(previous.value, current.value);
        }, out);
    }

    static Case anAliasFromBeforeTheLoopSeesOnlyTheFirstTurn() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            Cell first = new Cell(i), current = first;
            for (int k = 0; k < i % 4; k++) {
                current.value += 10;
                current = new Cell(current.value);
            }
            out[i] = mix(first.value, current.value);
        }, out);
    }

    static Case nestedAndCyclic(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            Cell inner = new Cell(i), outer = new Cell(2, inner);
            inner.next = i % 3 == 0 ? outer : inner;
            if (i % 4 == 0) outer.next = new Cell(7, outer);
            outer.next.next.value += 100;
            out[i] = mix(mix(inner.value, outer.value), outer.next.next.next == inner);
        }, out);
    }

    static Case aChainGrowsInALoop(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            Cell stack = null;
            for (int k = 0; k < i % 7; k++) stack = k == 3 ? stack.next : new Cell(i + k, stack);
            for (; stack != null; stack = stack.next) out[i] = mix(out[i], stack.value);
        }, out);
    }

    static Case leavesNestedLoopsByEveryExit() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            Cell sum = new Cell(0), found = null;
            search:
            for (int a = 0; a < 4; a++) {
                Cell row = new Cell(a);
                for (int b = 0; b < 3; b++) {
                    row.value += b * i;
                    if (row.value % 7 == 3) continue search;
                    if (row.value % 11 == 5) {
                        found = row;
                        break search;
                    }
                    if (row.value == 60) return;
                    sum.value++;
                }
                sum.value += row.value;
            }
            out[i] = mix(sum.value, found == null ? 0 : found.value);
        }, out);
    }

    static Case equalRecordsAreDifferentObjects() {
        Vector captured = new Vector(1, 2);
        int[] out = new int[N];
        return Case.of(N, i -> {
            Vector a = new Vector(1, 2), b = new Vector(1, 2), c = i % 3 == 0 ? a : i % 3 == 1 ? b : captured;
            out[i] = mix(mix(mix(mix(0, a == b), c == a), c != b), c == captured);
        }, out);
    }

    static Case escapesOnOnePathAndIsWrittenAfterwards(int n) {
        Cell[] kept = new Cell[n];
        int[] out = new int[n];
        return Case.of(n, i -> {
            Cell inner = new Cell(3), cell = new Cell(i, inner);
            if (i % 5 == 2) kept[i] = cell;
            cell.value += 7;
            inner.value *= i;
            if (kept[i] != null) kept[i].next.value++;
            out[i] = mix(cell.value, inner.value);
        }, out, kept);
    }

    static Case escapesInSomeTurnOfALoop(int n) {
        Cell[] kept = new Cell[2 * n];
        return Case.of(n, i -> {
            Cell cell = new Cell(i);
            for (int k = 0; k < 5; k++) {
                cell.value += k;
                if (k == i % 7) kept[2 * i] = cell;
                if (k == i % 3) cell = new Cell(cell.value);
                if (k == i % 4) kept[2 * i + 1] = cell;
            }
        }, (Object) kept);
    }

    private static int checked(Cell cell) {
        if (cell.next.value > 1000) throw new IllegalArgumentException(cell.value + " then " + cell.next.value);
        return cell.value;
    }

    static Case isInTheMessageOfAnException() {
        int[] out = new int[N];
        return Case.throwing(N, i -> {
            Cell cell = new Cell(i, new Cell(1));
            for (int k = 0; k < 3; k++) {
                cell.next.value += i * k * k + ++out[i];
                cell.value = checked(cell) + 1;
            }
        }, out);
    }

    record Positive(int value) {
        Positive {
            if (value <= 0) throw new IllegalArgumentException("not positive: " + value);
        }
    }

    static Case aConstructorThrows() {
        int[] out = new int[N];
        return Case.throwing(N, i -> {
            out[i]++;
            out[i] += new Positive(170 - i).value();
        }, out);
    }

    private static synchronized int onJvm(Cell cell) {
        return cell == null ? 0 : cell.value++;
    }

    static Case isRebuiltWithItsSharingWhenHandedBack() {
        Cell[] old = filled(new Cell[N], Cell::new);
        int[] out = new int[N];
        return Case.of(N, i -> {
            Cell a = new Cell(i), b = new Cell(2, a), alias = i % 2 == 0 ? a : b, maybe = i % 3 == 0 ? null : b;
            a.next = i % 4 < 2 ? b : old[i];
            Vector unrelated = new Vector(i, -0.0);
            long[] pair = {i, -1L << 40};
            out[i]++;
            if (i % 17 == 3) out[i] += onJvm(alias) + onJvm(maybe) + onJvm(a.next);
            out[i] = mix(mix(mix(mix(out[i], a.value), b.value), b.next == a), 1 / unrelated.y() + pair[i % 2]);
        }, out, old).leaving(12);
    }

    static final class Halfway {
        final int before, during, after;

        Halfway(int i, int argument) {
            before = argument;
            during = i % 40 == 11 ? onJvm(new Cell(before)) : 0;
            after = before + during;
        }
    }

    static Case isHandedBackBeforeAndInsideItsConstructor() {
        int[] out = new int[N];
        Halfway[] kept = new Halfway[N];
        return Case.of(N, i -> {
            out[i]++;
            kept[i] = new Halfway(i, i % 40 == 10 ? onJvm(new Cell(i)) : -i);
        }, out, kept).leaving(10);
    }

    static Case isWrittenInATryAndReadInItsHandler() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            Cell progress = new Cell(0);
            try {
                progress.value++;
                out[i] += 100 / (i % 50);
                progress.value++;
            } catch (ArithmeticException e) {
                progress = new Cell(progress.value * 10, progress);
            } finally {
                out[i] += progress.value;
            }
        }, out).handingBack(5);
    }

    static Case isAlsoInsideAnObjectThatEscapesOnOtherPaths() {
        Cell old = new Cell(0);
        Cell[] kept = new Cell[N];
        int[] out = new int[N];
        return Case.of(N, i -> {
            Cell inner = new Cell(i + 1), alias = i % 2 == 0 ? inner : new Cell(-i);
            Cell outer = i % 3 == 0 ? new Cell(0, inner) : i % 3 == 1 ? old : null;
            kept[i] = outer;
            out[i] = alias.value;
        }, out, kept);
    }

    static Case meetsAnObjectOfTheWrongClassInALoop() {
        Object wrong = new Blank();
        int[] out = new int[N];
        return Case.throwing(N, i -> {
            for (int k = 0; k < i % 6; k++) {
                if (k > 1) out[i] += ((Cell) (i >= 100 ? wrong : new Cell(++out[i]))).value;
            }
        }, out);
    }
}
