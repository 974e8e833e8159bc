package dev.sunda.heap;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.Collector;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.MemoryLoader;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A kernel knows a class by a word in its objects' headers, which the JVM gives to another once it is unloaded. */
@Tag("heap")
class UnloadingTest {
    private static final Device CPU = InPlaceSuite.CPU;
    private static final int ITEMS = 100, GENERATIONS = 6;

    /** The two are of one size, so that each can take the other's place. One has a number for the other's reference. */
    public static final class Direct implements IntSupplier {
        private int value = -9;

        @Override
        public int getAsInt() {
            return value;
        }
    }

    public static final class Indirect implements IntSupplier {
        private int[] value = {5};

        @Override
        public int getAsInt() {
            return value[0];
        }
    }

    private static IntSupplier ofANewClass(Class<?> model) throws ReflectiveOperationException {
        ClassLoader loader = MemoryLoader.freshCopy(UnloadingTest.class).getClassLoader();
        return (IntSupplier) loader.loadClass(model.getName()).getConstructor().newInstance();
    }

    private static void awaitUnloading(WeakReference<?> loader) {
        for (int tries = 0; tries < 200 && !loader.refersTo(null); tries++) {
            Collector.collect(true);
            // A compiler in the background may hold the class for a moment.
            if (!loader.refersTo(null)) LockSupport.parkNanos(20_000_000);
        }
        assertTrue(loader.refersTo(null), "a kernel keeps the class loaded");
        Collector.collect(true);
    }

    @Test
    void aClassInThePlaceOfAnUnloadedOneIsNotTakenForIt() throws ReflectiveOperationException {
        IntSupplier[] sources = new IntSupplier[ITEMS];
        int[] out = new int[ITEMS];
        IntConsumer body = i -> out[i] = sources[i].getAsInt();
        for (int generation = 0; generation < GENERATIONS; generation++) {
            Arrays.fill(sources, ofANewClass(generation % 2 == 0 ? Indirect.class : Direct.class));
            CPU.forEach(ITEMS, body);
            assertEquals(ITEMS * (generation % 2 == 0 ? 5 : -9), IntStream.of(out).sum());
            InPlaceSuite.assertInPlace(body);
            WeakReference<?> loader = new WeakReference<>(sources[0].getClass().getClassLoader());
            Arrays.fill(sources, null);
            awaitUnloading(loader);
        }
    }

    /** Another thread drops the last object of a class that the kernel knows, and brings new classes, as it runs. */
    @Test
    void aClassThatARunningKernelKnowsKeepsItsPlace() throws ReflectiveOperationException {
        IntSupplier[] sources = {ofANewClass(Indirect.class), new Direct()};
        AtomicInteger phase = new AtomicInteger(2);
        int[] out = new int[1];
        IntConsumer body = i -> {
            phase.incrementAndGet();
            while (phase.get() < 2) continue;
            out[i] = sources[i].getAsInt();
        };
        CPU.forEach(1, body);
        assertEquals(5, out[0]);
        phase.set(0);
        CompletableFuture<Void> other = CompletableFuture.runAsync(() -> {
            try {
                while (phase.get() == 0) Thread.yield();
                sources[0] = null;
                Collector.collect(true);
                Collector.collect(true);
                sources[0] = ofANewClass(Direct.class);
            } catch (ReflectiveOperationException unexpected) {
                throw new AssertionError(unexpected);
            } finally {
                phase.set(2);
            }
        }, work -> new Thread(work).start());
        CPU.forEach(1, body);
        other.join();
        assertEquals(-9, out[0]);
        InPlaceSuite.assertInPlace(body);
    }
}
