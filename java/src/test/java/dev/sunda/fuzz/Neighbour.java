package dev.sunda.fuzz;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import java.util.function.IntSupplier;

/**
 * A thread that keeps writing, during a launch, the elements and fields that the items leave alone. It must always
 * find there what it last wrote. It puts the first values back at the end, so that the outputs can be compared.
 */
public final class Neighbour {
    /** The neighbour has {@code theirs} in every cell, and {@code ours} in every third. */
    public static final class Cell {
        public int ours;
        int theirs;
    }

    private record Place(String name, IntSupplier read, IntConsumer write, Runnable restore) {}

    private final List<Place> places = new ArrayList<>();
    private Protocol protocol;
    private volatile boolean isStopped;

    /** Gives it some elements of an array of any signed type. */
    void lend(Object array, IntPredicate isLent) {
        for (int k = 0, length = Array.getLength(array); k < length; k++) {
            if (!isLent.test(k)) continue;
            int index = k;
            Object first = Array.get(array, index);
            places.add(new Place("an element", () -> (int) Array.getDouble(array, index),
                    value -> Array.setByte(array, index, (byte) value), () -> Array.set(array, index, first)));
        }
    }

    void lend(Cell cell, boolean isWhole) {
        places.add(new Place("a field", () -> cell.theirs, value -> cell.theirs = value, () -> cell.theirs = 0));
        if (isWhole) places.add(new Place("a field", () -> cell.ours, value -> cell.ours = value, () -> cell.ours = 0));
    }

    void join(Protocol shared) {
        protocol = shared;
    }

    /** Runs {@code launch} on this thread, once the neighbour is at work on another. */
    void during(Executor threads, Runnable launch) {
        CompletableFuture<Void> started = new CompletableFuture<>();
        places.forEach(place -> place.write.accept(0));
        CompletableFuture<Integer> work = CompletableFuture.supplyAsync(() -> {
            started.complete(null);
            return work();
        }, threads);
        try {
            started.join();
            launch.run();
        } finally {
            isStopped = true;
        }
        try {
            int rounds = work.join();
            places.forEach(place -> assertHolds(place, rounds));
            if (protocol != null) protocol.check(rounds);
        } catch (CompletionException e) {
            throw new AssertionError(e.getCause().getMessage(), e.getCause());
        }
        places.forEach(place -> place.restore.run());
    }

    private int work() {
        int rounds = 0;
        for (; !isStopped; rounds++) {
            for (Place place : places) {
                assertHolds(place, rounds);
                place.write.accept((byte) (rounds + 1));
            }
            if (protocol != null) protocol.meddle();
            Thread.yield();
        }
        return rounds;
    }

    private static void assertHolds(Place place, int rounds) {
        assertEquals((byte) rounds, place.read.getAsInt(), () -> place.name + " that only another thread writes");
    }
}
