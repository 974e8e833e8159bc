package dev.sunda.heap;

import static dev.sunda.behaviour.harness.Samples.filled;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.Samples;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** Lanes that must not follow their references, beside lanes that must. A stray load here would crash the JVM. */
@Tag("heap")
class LanesTest extends InPlaceSuite {
    /** Its fields lie where {@link Holder} has references, and lead nowhere. */
    static final class Bits {
        int a = 0x7fff_fff1, b = -3, c = 0x5555_5555, d = -1;
    }

    static final class Holder {
        Holder next;
        long[] row;
        Object any;
        int value;

        Holder(int value, Holder next) {
            this.value = value;
            this.next = next;
            row = new long[value % 4];
            Arrays.fill(row, value);
            any = value % 3 == 0 ? new Bits() : next;
        }
    }

    private static Holder holder(int value) {
        return new Holder(value, new Holder(value + 1, new Holder(value + 2, null)));
    }

    private static Object[] mixture() {
        return filled(new Object[N], k -> switch (k * k % 11) {
            case 0 -> null;
            case 1 -> new Bits();
            case 3 -> new byte[0];
            case 4 -> new long[] {-1, -1, -1};
            case 5 -> new Object();
            default -> holder(k);
        });
    }

    static Case aChainIsFollowedOnlyInTheLanesOfItsClass() {
        Object[] things = mixture();
        long[] out = new long[N];
        return Case.of(N, i -> {
            if (things[i] instanceof Holder holder) out[i] = holder.next.next.value + holder.next.row.length;
            else if (things[i] instanceof Bits bits) out[i] = bits.d;
        }, out);
    }

    static Case aChoiceBetweenClassesIsNoBranch() {
        Object[] things = mixture();
        Holder spare = holder(7);
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = (things[i] instanceof Holder holder ? holder : spare).next.next.value, out);
    }

    static Case aLoopEndsAtAnotherClassInEachLane() {
        Object[] things = mixture();
        int[] out = new int[N];
        return Case.of(N, i -> {
            for (Object at = things[i]; at instanceof Holder holder; at = holder.any) out[i] += holder.value;
        }, out);
    }

    static Case anInvariantLoadStaysBehindItsClassTest() {
        Object[] things = mixture();
        long[] out = new long[N];
        return Case.of(N, i -> {
            Object mine = things[i], everybodys = things[1];
            for (int k = 0; k < i % 5; k++) {
                if (everybodys instanceof Holder holder) out[i] += holder.next.next.value;
                if (mine instanceof Holder holder) out[i] += holder.next.next.row.length * k;
            }
        }, out);
    }

    static Case everyItemWalksTheSameMixture() {
        Object[] things = mixture();
        long[] out = new long[N];
        return Case.of(N, i -> {
            for (Object thing : things) {
                if (i % 3 == 0 && thing instanceof Holder holder) out[i] += holder.next.next.value * i;
                else if (thing instanceof long[] row) out[i] += row[i % 3];
            }
        }, out);
    }

    static Case onlyTheLanesOfAClassStore() {
        Object[] things = mixture();
        return Case.of(N, i -> {
            if (things[i] instanceof Holder holder) holder.next.value = -i;
            if (things[i] instanceof Bits bits) bits.b = i;
            if (things[i] instanceof long[] row) row[i % 3] = i;
        }, (Object) things);
    }

    static Case aCastFailsInSomeLanes() {
        Object[] things = filled(new Object[N], k -> k > 100 && k % 7 == 0 ? new Bits() : holder(k));
        int[] out = new int[N];
        return Case.throwing(N, i -> out[i] = ((Holder) things[i]).next.next.value, out);
    }

    static Case nullsAreCaughtInSomeLanes() {
        Holder[] holders = filled(new Holder[N], k -> k % 5 == 0 ? null : k % 5 == 1 ? new Holder(k, null) : holder(k));
        int[] out = new int[N];
        return Case.of(N, i -> {
            try {
                out[i] = holders[i].next.next.value++;
            } catch (NullPointerException expected) {
                out[i] = -1;
            }
        }, out, holders).handingBack(N / 2);
    }

    static Case aNullThatAllLanesShareIsNeverFollowed() {
        Holder[] holders = {new Holder(1, null)};
        int[] rounds = new int[N], out = new int[N];
        return Case.of(N, i -> {
            Holder last = holders[rounds[0]];
            for (int k = 0; k < rounds[i]; k++) last.next.next.row[k] += last.next.row[i];
            out[i] = rounds[i] > 0 ? last.next.next.value : i;
        }, out, holders);
    }

    static Case idleLanesHaveEmptyRowsAndWildIndices() {
        int[][] rows = Samples.rows(N, k -> k % 4 - 1);
        int[] where = IntStream.range(0, N).map(k -> k % 4 < 2 ? Integer.MAX_VALUE / 2 - k : 0).toArray();
        int[] out = new int[N];
        return Case.of(N, i -> {
            int[] row = rows[i];
            if (row != null && where[i] < row.length) out[i] = row[where[i]]++;
        }, out, rows);
    }

    static Case idleLanesHaveEmptyArraysOfReferences() {
        Holder[][] lists = filled(new Holder[N][], k -> k % 7 == 0 ? null : filled(new Holder[k % 3], j -> holder(k)));
        int[] out = new int[N];
        return Case.of(N, i -> {
            Holder[] list = lists[i];
            out[i] = list == null || list.length == 0 ? -1 : list[list.length - 1].next.value + list[0].next.value;
        }, out);
    }

    static Case rowsOfEveryTypeLieInOneArray() {
        Object[] rows = filled(new Object[N], k -> Array.newInstance(List.of(boolean.class, byte.class, short.class,
                char.class, int.class, float.class, long.class, double.class, String.class).get(k % 9), 1 + k % 5));
        return Case.of(N, i -> {
            Object any = rows[i];
            if (any instanceof boolean[] row) row[row.length - 1] ^= true;
            else if (any instanceof byte[] row) row[row.length - 1] -= (byte) i;
            else if (any instanceof short[] row) row[row.length - 1] -= (short) i;
            else if (any instanceof char[] row) row[row.length - 1] -= (char) i;
            else if (any instanceof int[] row) row[row.length - 1] -= i;
            else if (any instanceof float[] row) row[row.length - 1] -= i;
            else if (any instanceof long[] row) row[row.length - 1] -= i;
            else if (any instanceof double[] row) row[row.length - 1] -= i;
            else if (any instanceof String[] row) row[row.length - 1] = "last";
        }, (Object) rows);
    }

    /** With compact headers, a class shares its word with the hash and the lock. */
    static Case hashedAndLockedObjectsKeepTheirClasses() {
        Object[] things = mixture();
        for (int k = 0; k < N; k += 2) System.identityHashCode(things[k]);
        for (Object thing : List.of(things[1], things[2], things[4])) {
            synchronized (thing) {
                // A wait gives the object a monitor of its own.
                assertDoesNotThrow(() -> thing.wait(1));
            }
        }
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = things[i] instanceof Holder holder ? holder.next.value
                : things[i] instanceof Bits bits ? bits.a : things[i] instanceof long[] row ? row.length : 0, out);
    }

    private static final Object[] HASHED = mixture();

    static Case identityHashesAreThoseOfTheJvm() {
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = System.identityHashCode(HASHED[i]), out);
    }

    static final class Narrow {
        boolean z;
        byte a = 1, b = -2, c = 3;
        short s = -4;
        char t = 5;
    }

    static Case aNarrowStoreLeavesItsNeighboursAlone() {
        Narrow[] cells = filled(new Narrow[N], k -> new Narrow());
        return Case.of(N, i -> {
            if (i % 2 == 0) cells[i].b += (byte) (cells[i].c * i);
            if (i % 3 == 0) cells[i].s *= (short) cells[i].t;
            cells[i].z = cells[i].b < 0;
        }, (Object) cells);
    }
}
