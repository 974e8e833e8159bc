package dev.sunda.behaviour.language;

import static dev.sunda.behaviour.harness.Hash.mix;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.Oracle;
import java.util.Stack;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** A lock on an object that no other thread can see needs no code. */
@Tag("behaviour")
@Tag("every-device")
class LocksTest extends CaseSuite {
    private static final int N = 203;

    static final class Account {
        private int balance;

        synchronized int deposit(int[] amounts, int index) {
            balance++;
            return balance += amounts[index];
        }

        synchronized void report(int[] out, int index) {
            out[index] = Thread.holdsLock(this) ? balance : -1;
        }
    }

    /** The item that fails within the method must not have counted twice. */
    static Case aLockOnAnItemsOwnObject() {
        int[] amounts = IntStream.range(0, N - 1).toArray(), out = new int[N];
        return Case.of(N, i -> {
            Account account = new Account();
            out[i] = account.deposit(amounts, 1);
            try {
                out[i] += account.deposit(amounts, i);
            } catch (ArrayIndexOutOfBoundsException expected) {
                out[i] -= account.balance;
            }
        }, out).handingBack(1);
    }

    static Case anItemThatLeavesHoldsItsLock() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            out[i] = 5;
            if (i % 100 == 7) new Account().report(out, i);
        }, out).leaving(2);
    }

    static Case nestedBlocks() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            Account from = new Account(), to = new Account();
            for (int k = 0; k < i % 5; k++) {
                synchronized (from) {
                    synchronized (to) {
                        if (k == 3) break;
                        to.balance += from.balance -= k * i;
                    }
                }
            }
            out[i] = mix(from.balance, to.balance);
        }, out);
    }

    static Case aStackAndAStringBuffer() {
        String[] out = new String[N];
        return Case.of(N, i -> {
            Stack<Integer> digits = new Stack<>();
            for (int rest = i * 7919; rest > 0; rest /= 3) digits.push(rest % 3);
            StringBuffer text = new StringBuffer();
            while (!digits.isEmpty()) text.append(digits.pop().intValue());
            out[i] = text.toString();
        }, (Object) out).needingRoom();
    }

    static Case anItemRestartsFromWithinABlock() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            Account own = new Account();
            synchronized (own) {
                own.balance = i % 100 == 7 && Thread.holdsLock(own) ? -1 : i;
            }
            out[i] = own.balance;
        }, out).leaving(2);
    }

    static Case anItemThatCouldBeResumedWithinABlockLeavesBeforeIt() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            out[i]++;
            if (i % 100 != 7) return;
            Account own = new Account();
            synchronized (own) {
                out[i] += Thread.holdsLock(own) ? 10 : 20;
            }
        }, out).leaving(2);
    }

    private static int countDown(int depth, int[] out, int i) {
        out[i]++;
        if (depth == 0) return 100 / (i - 107);
        synchronized (new Account()) {
            return countDown(depth - 1, out, i) + 1;
        }
    }

    static Case anItemThrowsThroughSuspendedBlocks() {
        int[] out = new int[N];
        return Case.throwing(N, i -> countDown(i % 100 == 7 ? 3 : 0, out, i), out).leaving(2);
    }

    static final class Visitor {
        synchronized int visit(int depth, int[] out, int i) {
            return walk(depth - 1, out, i);
        }
    }

    private static int walk(int depth, int[] out, int i) {
        out[i] += depth;
        return depth == 0 ? 1 : i < 0 ? new Visitor().visit(depth, out, i) : 2 * walk(depth - 1, out, i);
    }

    static Case aLockThatNoItemTakesDoesNotKeepARecursionOffTheDevice() {
        int[] marks = new int[N], out = new int[N];
        return Case.of(N, i -> out[i] = walk(i % 5, marks, i), out, marks);
    }

    @InEachWay
    void anObjectThatEscapesWhileLockedKeepsItsLock(Device device) {
        assumeTrue(device.compiles(), "only a device refuses");
        Account[] out = new Account[1];
        String refusal = Oracle.refusal(device, Case.of(1, i -> {
            Account own = new Account();
            synchronized (own) {
                out[0] = own;
                own.balance++;
            }
        }));
        assertTrue(refusal.contains("a synchronized block"), refusal);
    }
}
