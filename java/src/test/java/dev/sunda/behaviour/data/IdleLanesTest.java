package dev.sunda.behaviour.data;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.Oracle;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;

/** The references in lanes whose items have gone another way, or have left the device. */
@Tag("behaviour")
@Tag("every-device")
@Tag("heap")
class IdleLanesTest extends CaseSuite {
    private record Leaf(int value) {}

    private record Branch(Leaf leaf) {}

    /** Where a branch has its reference, this has bits that lead far outside the heap. */
    private record Stone(int low, int high) {}

    private static void putFirst(Object[] array, Object value) {
        array[0] = value;
    }

    static Case aStoreThroughAWiderArrayTypeNeedsNoCast() {
        Object[] things = new Object[203];
        Arrays.setAll(things, i -> i % 3 == 0 ? new Stone(-15, -15) : new Branch(new Leaf(i)));
        int[] out = new int[things.length];
        return Case.of(out.length, i -> {
            Object thing = things[i];
            if (thing instanceof Branch) {
                Branch[] one = new Branch[1];
                putFirst(one, thing);
                out[i] = one[0].leaf().value();
            }
        }, out);
    }

    /** Every lane of an inner branch leaves, and in some groups those are all the lanes of the outer one. */
    static Case aBranchLosesAllItsLanesAtASharedTest() {
        Object[] things = {new Branch(new Leaf(5)), new Stone(-15, -15)};
        int[] table = {3, 4}, far = {1 << 29}, out = new int[256];
        return Case.of(out.length, i -> {
            int sum = out[i] = i;
            try {
                if (i % 16 == 5 || i < 128 && i % 3 == 0) {
                    for (int k = 0; k < 2 + i % 2; k++) {
                        sum += table[k & 1];
                        if (i % 32 == 5) sum += ((Branch) things[k]).leaf().value();
                        if (i % 32 == 21) sum += table[k * far[0]];
                    }
                    sum *= ((Branch) things[0]).leaf().value();
                }
            } catch (ClassCastException | ArrayIndexOutOfBoundsException expected) {
                sum = -sum;
            }
            out[i] = sum;
        }, out).handingBack(16);
    }

    /** Most lanes leave, each in an iteration of its own, and the rest go on through several pauses. */
    @InEachWay
    void manyLanesLeaveWithReferencesBeforeAPause(Device device) {
        Oracle.check(device, () -> leavingOneByOne(device.isTooSlowForHeavyCases() ? 1000 : 5_000_000));
    }

    private static Case leavingOneByOne(int rounds) {
        Leaf[] leaves = new Leaf[72];
        Arrays.setAll(leaves, Leaf::new);
        int[] table = {1}, out = new int[64];
        return Case.of(out.length, i -> {
            Leaf a = leaves[i], b = leaves[i + 1], c = leaves[i + 2], d = leaves[i + 3];
            Leaf e = leaves[i + 4], f = leaves[i + 5], g = leaves[i + 6], h = leaves[i + 7];
            int sum = out[i] = 1;
            try {
                for (int k = 0; k < rounds; k++) sum = sum * 31 + (sum >>> 7) + table[k == i && i % 16 < 15 ? 1 : 0];
            } catch (ArrayIndexOutOfBoundsException expected) {
                sum++;
            }
            out[i] = sum + a.value + b.value + c.value + d.value + e.value + f.value + g.value + h.value;
        }, out).handingBack(60);
    }
}
