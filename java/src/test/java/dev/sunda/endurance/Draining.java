package dev.sunda.endurance;

import dev.sunda.Sunda;
import dev.sunda.internal.auto.ChosenByAuto;
import java.util.concurrent.CountDownLatch;

/** A service whose shutdown hook lets its work go on for a while, on a GPU that it did not ask for. */
final class Draining {
    private static final int THREADS = 3, ITEMS = 2000, LAUNCHES_ON_THE_CPU = 20;

    public static void main(String[] arguments) throws InterruptedException {
        Facts.haltOnAnyFailure();
        // This opens the device.
        Sunda.forEach(1, i -> {});
        CountDownLatch working = new CountDownLatch(THREADS);
        for (int thread = 0; thread < THREADS; thread++) {
            Thread worker = new Thread(() -> work(working));
            worker.start();
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                while (worker.isAlive()) Thread.yield();
                Facts.print("drained", true);
            }));
        }
        working.await();
        System.exit(0);
    }

    /** No item may be repeated, except on an HSA device, to which {@code auto} gives no other kind. */
    private static void work(CountDownLatch working) {
        int[] counts = new int[ITEMS];
        boolean isInPlace = "hsail".equals(System.getProperty("sunda.device"));
        for (int round = 1; Sunda.statistics().launches("cpu") < LAUNCHES_ON_THE_CPU; round++) {
            int now = round;
            ChosenByAuto.forEach(ITEMS, isInPlace ? i -> counts[i] = now : i -> counts[i]++);
            for (int count : counts) Chores.require(count == round, "a count");
            if (round == 2) working.countDown();
        }
    }
}
