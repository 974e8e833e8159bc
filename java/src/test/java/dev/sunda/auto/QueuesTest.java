package dev.sunda.auto;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.MemoryLoader;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Items that are handed back while they hold a ticket or a lock, for which others wait. */
class QueuesTest {
    private static final int ITEMS = 100_000, DEADLOCK_SECONDS = 30;
    private static final int[] NONE = {};

    static final class Turns {
        final AtomicInteger tickets = new AtomicInteger();
        private int served;

        synchronized void take(int ticket) {
            try {
                long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(DEADLOCK_SECONDS);
                while (served != ticket && System.nanoTime() < end) wait(1000);
            } catch (InterruptedException unexpected) {
                throw new AssertionError(unexpected);
            }
            int due = served++;
            notifyAll();
            assertEquals(due, ticket, "the item with this ticket was never resumed");
        }
    }

    /** In lanes the last of eight items would draw first, and seven that are resumed before it would wait for it. */
    static void takeTurns() {
        Turns turns = new Turns();
        int[] runs = new int[ITEMS];
        Sunda.forEach(ITEMS, i -> {
            int ticket = -1, place = i % (1 << 15);
            if (place == 7) ticket = turns.tickets.getAndIncrement();
            runs[i]++;
            if (place < 7) ticket = turns.tickets.incrementAndGet() - 1;
            try {
                if (ticket >= 0) NONE[0]++;
            } catch (ArrayIndexOutOfBoundsException expected) {
                turns.take(ticket);
            }
        });
        assertEquals(32, turns.served);
        assertEquals(ITEMS, Arrays.stream(runs).filter(count -> count == 1).count());
    }

    @ParameterizedTest
    @ValueSource(strings = {"auto", "cpu"})
    void everyItemThatHasDrawnATicketGetsItsTurn(String device) {
        new Device(device).select(true, QueuesTest::takeTurns);
    }

    @Test
    void soItDoesOnOneCore() {
        new Device("cpu").select(true, () -> {
            var placement = Sunda.placeOn("cpu", 1);
            try (placement) {
                takeTurns();
            }
        });
    }

    /** No other thread may finish an item here. */
    @Test
    void soItDoesInAStaticInitialiser() {
        class Launcher {
            static {
                CaseSuite.call(Void.class, MemoryLoader.freshCopy(QueuesTest.class), "takeTurns");
            }
        }
        new Device("cpu").select(false, Launcher::new);
    }

    @Test
    void slowItemsGetNoMoreThreadsThanAStreamMightHave() {
        AtomicInteger ids = new AtomicInteger(), running = new AtomicInteger(), most = new AtomicInteger();
        int cores = Runtime.getRuntime().availableProcessors(), slow = 4 * cores + 8;
        int[] out = new int[ITEMS];
        new Device("auto").forEach(ITEMS, i -> {
            try {
                if (i < slow) NONE[out[i] = ids.getAndIncrement()]++;
            } catch (ArrayIndexOutOfBoundsException expected) {
                most.accumulateAndGet(running.incrementAndGet(), Math::max);
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(150));
                running.decrementAndGet();
            }
        });
        assertEquals(slow, ids.get());
        assertTrue(most.get() <= 2 * cores + 1, most + " ran at once");
    }

    /** Each waits for a flag that is set only once it has been handed back. */
    @Test
    void aLambdaWhoseItemsKeepSpinningMovesToTheJvm() throws InterruptedException {
        AtomicBoolean isOpen = new AtomicBoolean();
        int[] runs = new int[100];
        IntConsumer waits = i -> {
            runs[i]++;
            while (i == 0 && !isOpen.get()) continue;
        };
        long onJvm = Sunda.statistics().launches("jvm");
        for (int launch = 0; launch < 5; launch++) {
            assertEquals(onJvm, Sunda.statistics().launches("jvm"));
            long before = Sunda.statistics().itemsHandedBack();
            isOpen.set(launch == 4);
            Thread opener = new Thread(() -> {
                Programs.launchUntil(() -> isOpen.get() || Sunda.statistics().itemsHandedBack() > before,
                        () -> LockSupport.parkNanos(1_000_000));
                isOpen.set(true);
            });
            opener.start();
            new Device("cpu").select(false, () -> Sunda.forEach(runs.length, waits));
            opener.join();
            onJvm = launch == 3 ? Sunda.statistics().launches("jvm") : onJvm;
        }
        assertEquals(onJvm + 1, Sunda.statistics().launches("jvm"));
        assertTrue(Arrays.stream(runs).allMatch(count -> count == 5));
    }
}
