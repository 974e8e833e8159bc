package dev.sunda.endurance;

import dev.sunda.Sunda;
import java.nio.ByteBuffer;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;

/** With one carrier, a virtual thread's item waits for a permit that only another virtual thread can give. */
public final class SharedLock {
    public static void main(String[] args) throws Exception {
        Semaphore permit = new Semaphore(0);
        int[] runs = new int[1000], none = {};
        ByteBuffer zeros = ByteBuffer.allocateDirect(runs.length);
        IntConsumer body = i -> {
            runs[i] += 1 + zeros.get(i);
            if (i == 500) take(permit);
            if (i == 999) none[0]++;
        };
        AtomicInteger checks = new AtomicInteger();
        Thread launcher = Virtual.threads().newThread(() -> {
            Thread.currentThread().interrupt();
            try {
                Sunda.forEach(runs.length, body);
            } catch (ArrayIndexOutOfBoundsException expected) {
                checks.set(Thread.interrupted() ? runs[0] + runs[500] + runs[999] : 0);
            }
        });
        launcher.start();
        while (!permit.hasQueuedThreads()) Thread.sleep(10);
        Virtual.threads().newThread(permit::release).start();
        launcher.join();
        System.out.println("checks=" + checks);
        System.out.println("handedBack=" + Sunda.statistics().itemsHandedBack());
    }

    private static synchronized void take(Semaphore permit) {
        permit.acquireUninterruptibly();
    }

    private SharedLock() {}
}
