package dev.sunda.behaviour.language;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.below;
import static dev.sunda.behaviour.harness.Samples.ints;
import static dev.sunda.behaviour.harness.Samples.rows;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.Oracle;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.IntConsumer;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Tag;

/** Exceptions that reach the caller. Stores add to their element, so that one which is repeated or lost shows. */
@Tag("behaviour")
@Tag("every-device")
@Tag("heap")
class ExceptionsTest extends CaseSuite {
    private static int victim(int n) {
        return n * 2 / 3;
    }

    static Case loadPastTheEndBeforeAnyStore(int n) {
        int[] table = ints(victim(n)), out = new int[n];
        return Case.throwing(n, i -> out[i] += table[i] + 1, out);
    }

    static Case loadPastTheEndAfterAStore(int n) {
        int[] table = ints(victim(n)), out = new int[n];
        return Case.throwing(n, i -> {
            out[i]++;
            out[i] += table[i] + 10;
        }, out);
    }

    static Case storePastTheEndByOne(int n) {
        byte[] tooShort = new byte[n - 1];
        int[] out = new int[n];
        return Case.throwing(n, i -> {
            out[i]++;
            tooShort[i] = 1;
            out[i] += 10;
        }, out);
    }

    static Case negativeIndexOnly(int n) {
        double[] in = new double[n], out = new double[n];
        return Case.throwing(n, i -> out[i] += in[i - 1] + 1, out);
    }

    static Case reversedIndexRunsBelowZero(int n) {
        int[] in = ints(n), out = new int[n];
        int last = victim(n) - 1;
        return Case.throwing(n, i -> out[i] += in[last - i], out);
    }

    static Case uniformIndex(int n) {
        int[] out = new int[n];
        return Case.throwing(n, i -> {
            out[i]++;
            if (i >= victim(n)) out[i] += out[n];
        }, out);
    }

    static Case wildGather(int n) {
        int[] indices = below(9, n), table = ints(9), out = new int[n];
        indices[n - 1] = Integer.MAX_VALUE;
        indices[victim(n)] = Integer.MIN_VALUE;
        return Case.throwing(n, i -> out[i] += table[indices[i]], out);
    }

    static Case wildScatter(int n) {
        int[] indices = new int[n], out = new int[n];
        Arrays.setAll(indices, i -> i == victim(n) ? 1 << 30 : i);
        return Case.throwing(n, i -> out[indices[i]] = i + 1, out);
    }

    /** The first and the last item's indices are in range, and those between are not. */
    static Case indexThatOverflowsBackIntoRange() {
        int[] table = ints(100), out = new int[65];
        int stride = (1 << 26) + 1;
        return Case.throwing(out.length, i -> out[i] += table[i * stride] + 1, out);
    }

    static Case indexThatOverflowsToNegative(int n) {
        int[] table = ints(n), out = new int[n];
        return Case.throwing(n, i -> out[i] += i < victim(n) ? 1 : table[i + Integer.MAX_VALUE], out);
    }

    static Case emptyArray(int n) {
        long[] empty = {}, out = new long[n];
        return Case.throwing(n, i -> out[i] = empty[0], out);
    }

    static Case rowIndexOutOfBounds(int n) {
        int[][] rows = rows(victim(n), row -> 2);
        int[] out = new int[n];
        return Case.throwing(n, i -> out[i] += rows[i][1], out);
    }

    static Case columnIndexReportsThatRowsLength(int n) {
        int[][] rows = rows(n, row -> row == victim(n) ? 2 : 5 + row % 3);
        return Case.throwing(n, i -> {
            for (int k = 0; k < 5; k++) rows[i][k]++;
        }, (Object) rows);
    }

    static Case nullArrayLoadStoreOrLength(int n) {
        float[] missing = null, out = new float[n];
        return Case.throwing(n, i -> {
            out[i]++;
            if (i < victim(n)) return;
            if (n % 3 == 0) out[i] = missing[i];
            if (n % 3 == 1) missing[-1] = 1;
            out[i] = missing.length;
        }, out);
    }

    static Case nullRow(int n) {
        int[][] rows = rows(n, row -> row == victim(n) ? -1 : 1);
        int[] out = new int[n];
        return Case.throwing(n, i -> out[i] += ++out[i] + rows[i][0], out);
    }

    static Case nullPlane(int n) {
        int[][][] planes = new int[n][1][1];
        planes[victim(n)] = null;
        return Case.throwing(n, i -> planes[i][0][0]++, (Object) planes);
    }

    static final class Link {
        int value = 4;
        Link next;

        int constant() {
            return 1;
        }
    }

    static Case nullLinkInAChain(int n) {
        Link head = new Link();
        int[] out = new int[n];
        return Case.throwing(n, i -> {
            out[i] += head.value;
            if (i == victim(n)) out[i] += head.next.value;
        }, out);
    }

    static Case nullReceiverThatTheCalleeNeverUses(int n) {
        Link missing = null;
        int[] out = new int[n];
        return Case.throwing(n, i -> out[i] += i < victim(n) ? 2 : missing.constant(), out);
    }

    static Case nullReceiverOfAnInterfaceCall(int n) {
        IntUnaryOperator missing = null;
        int[] out = new int[n];
        return Case.throwing(n, i -> {
            out[i]++;
            if (i == victim(n)) out[i] += missing.applyAsInt(i);
        }, out);
    }

    static Case eachKindOfDivisionByZero(int n) {
        long[] out = new long[n];
        return Case.throwing(n, i -> {
            int divisor = i - victim(n);
            out[i]++;
            if (n % 4 == 0) out[i] += 100 / divisor;
            if (n % 4 == 1) out[i] += 100 % divisor;
            if (n % 8 == 3) out[i] += 100L / divisor;
            out[i] += 100L % divisor;
        }, out);
    }

    static Case divisionByACapturedZero(int n) {
        int zero = n / (n + 1);
        int[] out = new int[n];
        return Case.throwing(n, i -> out[i] += i < victim(n) ? 1 : n / zero, out);
    }

    @SuppressWarnings("divzero")
    static Case divisionByAConstantZero(int n) {
        int[] out = new int[n];
        return Case.throwing(n, i -> out[i] += i < victim(n) ? 1 : 0 % 0, out);
    }

    static Case checksWhoseResultIsUnused(int n) {
        int[] table = new int[n % 2 == 0 ? victim(n) : n], out = new int[n];
        return Case.throwing(n, i -> {
            int unused = table[i];
            unused = 0 * (1 / (i - victim(n)));
            out[i]++;
        }, out);
    }

    static Case rightHandSideFailsBeforeTheStoreIsChecked(int n) {
        int[] missing = null, out = new int[n];
        return Case.throwing(n, i -> (i < victim(n) ? out : missing)[i] = 7 / (i - victim(n)), out);
    }

    static Case lowerItemFailsLaterInTheCode(int n) {
        int[] empty = {}, out = new int[n];
        return Case.throwing(n, i -> {
            if (i > victim(n)) out[i] = empty[i];
            out[i]++;
            out[i] += 5 / (i - victim(n));
        }, out);
    }

    static Case lowerItemFailsInALaterIteration(int n) {
        int[] table = ints(40), out = new int[n];
        return Case.throwing(n, i -> {
            for (int k = 0; k < 30; k++) {
                out[i]++;
                out[i] += table[i < victim(n) ? k : k + 15 + i - victim(n)];
            }
        }, out);
    }

    static Case loopBoundPastTheEnd(int n) {
        int[] table = ints(6), out = new int[n];
        return Case.throwing(n, i -> {
            for (int k = 0; k <= table.length; k++) out[i] += table[k];
        }, out);
    }

    static Case failureIsTheOnlyWayOutOfALoop(int n) {
        int[] table = ints(20), out = new int[n];
        return Case.throwing(n, i -> {
            for (int k = i % 7; ; k++) out[i] += table[k];
        }, out);
    }

    static Case insideCalleesAfterTheirStores(int n) {
        int[] table = ints(victim(n)), out = new int[n];
        return Case.throwing(n, i -> {
            outer(out, out, i);
            outer(out, table, i);
        }, out);
    }

    private static void outer(int[] out, int[] table, int i) {
        out[i] += 1;
        int loaded = inner(table, i);
        out[i] += loaded;
    }

    private static int inner(int[] table, int i) {
        return table[i] & 0xff;
    }

    static Case insideACalleeBeforeAnyStore(int n) {
        int[] table = ints(victim(n)), out = new int[n];
        return Case.throwing(n, i -> out[i] += inner(table, i), out);
    }

    record Divider(int[] out, int victim) implements IntConsumer {
        @Override
        public void accept(int i) {
            out[i]++;
            out[i] += 9 / (i - victim);
        }
    }

    static Case insideAClassThatIsTheBody(int n) {
        int[] out = new int[n];
        return Case.throwing(n, new Divider(out, victim(n)), out);
    }

    static Case insideAMethodReference(int n) {
        int[] out = new int[n];
        return Case.throwing(n, new Divider(out, victim(n))::accept, out);
    }

    static Case insideACapturedLambda(int n) {
        int[] table = ints(victim(n)), out = new int[n];
        IntUnaryOperator lookUp = k -> table[k];
        return Case.throwing(n, i -> {
            out[i]++;
            out[i] += lookUp.applyAsInt(i);
        }, out);
    }

    static Case addExactAfterAStore(int n) {
        int[] out = new int[n];
        return Case.throwing(n, i -> {
            out[i]++;
            out[i] += Math.addExact(Integer.MAX_VALUE - victim(n), i + 1);
        }, out);
    }

    static Case binarySearchChecksItsRange(int n) {
        int[] sorted = {1, 3, 5, 7}, out = new int[n];
        return Case.throwing(n, i -> out[i] += Arrays.binarySearch(sorted, 0, i < victim(n) ? 4 : 5, i), out);
    }

    static Case binarySearchRefusesAReversedRangeAfterAStore(int n) {
        int[] sorted = {1, 3, 5, 7}, out = new int[n];
        return Case.throwing(n, i -> {
            out[i]++;
            out[i] += Arrays.binarySearch(sorted, i < victim(n) ? 0 : 3, 2, i);
        }, out);
    }

    static Case checkIndex(int n) {
        int[] out = new int[n];
        return Case.throwing(n, i -> out[i] += Objects.checkIndex(i, victim(n)), out);
    }

    static Case thrownByTheLambdaBeforeAnyStore(int n) {
        int[] out = new int[n];
        return Case.throwing(n, i -> {
            if (i >= victim(n)) throw new IllegalStateException("item " + i);
            out[i]++;
        }, out);
    }

    static Case errorThrownByTheLambdaAfterAStore(int n) {
        int[] out = new int[n];
        return Case.throwing(n, i -> {
            out[i]++;
            if (i >= victim(n)) throw new AssertionError(i);
        }, out);
    }

    /** The items below the first failure are slow, so other cores meet the later failures first. */
    static Case failuresOnSeveralCores() {
        int[] empty = {}, out = new int[200_000];
        return Case.throwing(out.length, i -> {
            int h = i;
            for (int k = i <= 5003 ? 2000 : 0; k > 0; k--) h = mix(h, k);
            out[i] += h;
            if (i % 5003 == 0 && i > 0) out[i] = empty[i];
        }, out);
    }

    static Case lastOfAMillionItems() {
        int[] table = new int[999_999], out = new int[1_000_000];
        return Case.throwing(out.length, i -> out[i] += ++out[i] + table[i], out);
    }

    @InEachWay
    void oneKernelFailsAtEachLaneInTurnAndStillWorks(Device device) {
        for (int length = 0; length <= 140; length++) {
            int tableLength = length % 2 == 0 ? length / 2 : 70;
            Oracle.check(device, () -> {
                int[] table = ints(tableLength), out = new int[70];
                return Case.of(70, i -> out[i] += ++out[i] + table[i], out).throwingIf(tableLength < 70);
            });
        }
    }
}
