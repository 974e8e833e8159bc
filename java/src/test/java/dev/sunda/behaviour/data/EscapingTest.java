package dev.sunda.behaviour.data;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.filled;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.behaviour.harness.Outputs;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** New objects and arrays that outlive the launch, and more of them than a device's heap holds. */
@Tag("behaviour")
@Tag("every-device")
@Tag("heap")
class EscapingTest extends CaseSuite {
    private static final int N = 203;

    record Every(boolean z, byte b, short s, char c, int i, long l, float f, double d, String text) {}

    static class Node {
        int value;
        Node next;
        Object payload;

        Node(int value, Node next) {
            this.value = value;
            this.next = next;
        }
    }

    static final class Marked extends Node {
        private final long mark;
        /** Hides the other, and no kernel touches it. */
        double value;

        Marked(int value) {
            super(value, null);
            mark = ~(long) value << 20;
        }
    }

    static Case recordsWithFieldsOfEveryType(int n) {
        Every[] out = new Every[n];
        return Case.of(n, i -> out[i] = new Every(i % 2 == 0, (byte) i, (short) (i * -300), (char) -i, ~i,
                (long) i << 40, i == 0 ? -0f : 1f / i, i / 0.7, i % 3 == 0 ? "fizz" : null), (Object) out);
    }

    static Case severalClassesInOneArray() {
        Object[] out = filled(new Object[N], k -> "old");
        return Case.of(N, i -> {
            switch (i % 6) {
                case 0 -> out[i] = new Node(i, null);
                case 1 -> out[i] = new Marked(i);
                case 2 -> out[i] = new Object();
                case 3 -> out[i] = new Marked[] {null, new Marked(1)};
                case 4 -> out[i] = new int[0];
                default -> { }
            }
        }, (Object) out);
    }

    static Case arraysOfEveryType() {
        Object[] out = new Object[N];
        return Case.of(N, i -> out[i] = switch (i % 8) {
            case 0 -> new boolean[] {true, false, i > 99};
            case 1 -> new byte[] {(byte) i, -1};
            case 2 -> new short[] {(short) (i * 999)};
            case 3 -> new char[] {'a', (char) -i};
            case 4 -> new int[i % 5];
            case 5 -> new long[] {(long) i << 50, 0};
            case 6 -> new float[] {-0f, i};
            default -> new double[] {Double.MIN_VALUE * i};
        }, (Object) out);
    }

    static Case rowsAreFilledAfterTheyEscape(int n) {
        int[][] rows = new int[n][];
        return Case.of(n, i -> {
            int[] row = rows[i] = new int[i % 9];
            for (int k = 0; k < row.length; k++) (k % 2 == 0 ? row : rows[i])[k] = i * k + row[k / 2];
        }, (Object) rows);
    }

    static Case arraysOfSeveralDimensions() {
        long[][][] grids = new long[N][][];
        return Case.of(N, i -> {
            long[][] grid = new long[1 + i % 3][i % 4];
            if (i % 4 > 0) grid[i % 3][i % 4 - 1] = i;
            if (i % 5 == 0) grid[0] = grid[grid.length - 1];
            grids[i] = grid;
        }, (Object) grids);
    }

    static Case oneObjectEscapesByThreeRoutes(int n) {
        Node[] first = new Node[n], holders = filled(new Node[n], k -> new Node(k, null));
        Object[] second = new Object[n];
        return Case.of(n, i -> {
            Node node = new Node(i, null);
            first[i] = node;
            second[i] = i % 2 == 0 ? node : new Node(i, null);
            if (i % 3 == 0) holders[i].payload = node;
        }, first, second, holders);
    }

    static Case newObjectsFormCyclesWithOldOnes(int n) {
        Node[] old = filled(new Node[n], k -> new Node(k, null));
        return Case.of(n, i -> {
            Node last = new Node(-1, old[i]), head = last;
            for (int k = 0; k < i % 4; k++) head = new Node(k, head);
            last.payload = i % 2 == 0 ? head : new Object[] {last, old[n - 1 - i], old};
            old[i].next = head;
        }, (Object) old);
    }

    static Case anArrayHoldsItself() {
        Object[][] out = new Object[N][];
        return Case.of(N, i -> {
            Object[] array = new Object[1 + i % 3];
            array[i % array.length] = array;
            out[i] = array;
        }, (Object) out);
    }

    static Case escapesAndIsThenReplaced() {
        Node[] out = new Node[N];
        return Case.of(N, i -> {
            for (int k = 0; k < i % 4; k++) out[i] = new Node(k, k == 1 ? out[i] : null);
            if (i % 7 == 0) out[i] = null;
        }, (Object) out);
    }

    static Case whatEscapedStandsWhenTheItemThrows() {
        Node[] out = new Node[N];
        return Case.throwing(N, i -> {
            Node node = out[i] = new Node(i, new Marked(i));
            node.next.value = 1000 / (i - 166);
            node.payload = node;
        }, (Object) out);
    }

    private static synchronized void markOnJvm(Node node) {
        node.payload = node.next;
    }

    static Case staysOneObjectWhenItsItemIsHandedBack() {
        Node[] out = new Node[N];
        return Case.of(N, i -> {
            Node escaped = new Node(i, new Node(1, null)), temporary = new Node(2, escaped);
            out[i] = escaped;
            if (i % 31 == 2) markOnJvm(temporary.next);
            escaped.value += temporary.value;
            escaped.next.next = i % 2 == 0 ? temporary : out[i];
        }, (Object) out).leaving(7);
    }

    @InEachWay
    void theNextLaunchUsesWhatTheLastOneMade(Device device) {
        Node[] looped = new Node[N], launched = new Node[N];
        for (int launch = 0; launch < 4; launch++) {
            IntStream.range(0, N).forEach(pushes(looped));
            device.forEach(N, pushes(launched));
            Outputs.assertEqual(List.of((Object) looped), List.of((Object) launched));
        }
    }

    private static IntConsumer pushes(Node[] stacks) {
        return i -> {
            for (Node node = stacks[i]; node != null; node = node.next) node.value++;
            stacks[i] = i % 2 == 0 ? new Node(i, stacks[i]) : new Marked(i);
        };
    }

    @InEachWay
    void manyItemsEachLeaveAFewObjects(Device device) {
        int n = device.isTooSlowForHeavyCases() ? 20_000 : 150_000;
        Oracle.check(device, () -> {
            Node[] out = new Node[n];
            return Case.of(n, i -> out[i] = new Node(i, i % 8 == 0 ? new Marked(i) : null), (Object) out);
        });
    }

    @InEachWay
    void scratchArraysAddUpToAGigabyte(Device device) {
        int n = device.isTooSlowForHeavyCases() ? 2000 : 130_000;
        Oracle.check(device, () -> {
            long[] out = new long[n];
            return Case.of(n, i -> {
                out[i]++;
                long[] scratch = new long[1000 + i % 50];
                scratch[i % 1000] += i;
                out[i] += scratch[i % 1000] + scratch[i * 7 % 1000] + scratch.length;
            }, out).needingRoom();
        });
    }

    @InEachWay
    void laterItemsNeedEverMoreBetweenTheirStores(Device device) {
        Oracle.check(device, () -> {
            int[] out = new int[3000];
            Node[] kept = new Node[out.length];
            return Case.of(out.length, i -> {
                Node list = null;
                for (int k = 0; k < i / 20; k++) {
                    list = new Node(out[i]++, list);
                    if (k == 2) kept[i] = list;
                }
                for (; list != null; list = list.next) out[i] = mix(out[i], list.value);
            }, out, kept).needingRoom();
        });
    }

    static Case oneItemMakesAVeryLongList() {
        Node[] out = new Node[N];
        return Case.of(N, i -> {
            for (int k = 0; k < (i == 100 ? 50_000 : 1); k++) out[i] = new Node(k, out[i]);
        }, (Object) out).handingBack(1);
    }
}
