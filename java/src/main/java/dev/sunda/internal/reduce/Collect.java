package dev.sunda.internal.reduce;

import dev.sunda.internal.device.Residency;
import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Mode;
import dev.sunda.internal.launch.Movable;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.launch.Wrapper;
import dev.sunda.internal.threads.ItemLoop;
import java.util.Arrays;
import java.util.function.BiConsumer;
import java.util.function.IntConsumer;
import java.util.function.ObjIntConsumer;
import java.util.function.Supplier;

/** A launch in which an item accumulates a run of the indices into a container of its own. The JVM combines those. */
public final class Collect implements Movable, Movable.OnDevice {
    /** Each has a container, which may be large. */
    private static final int MOST_PARTS = 32;

    /** Even a few items get so many, since they may be slow. */
    private static final int FEW_PARTS = 4;

    private final Parts parts;

    private Collect(Parts parts) {
        this.parts = parts;
    }

    @SuppressWarnings("unchecked")
    public static <A> A run(int count, Supplier<A> supplier, ObjIntConsumer<A> accumulator, BiConsumer<A, A> combiner) {
        A[] containers = (A[]) new Object[partsOf(count)];
        Residency.onHost(() -> Arrays.setAll(containers, part -> supplier.get()));
        Launcher.run(new Collect(new Parts(count, containers, (ObjIntConsumer<Object>) accumulator)));
        Residency.onHost(() -> {
            for (int distance = 1; distance < containers.length; distance *= 2) {
                for (int left = 0; left < containers.length; left += 2 * distance) {
                    combiner.accept(containers[left], containers[left + distance]);
                }
            }
        });
        return containers[0];
    }

    /** The greatest power of two whose cube is at most the count, so that containers cost little beside the items. */
    private static int partsOf(int count) {
        int bits = Integer.SIZE - 1 - Integer.numberOfLeadingZeros(Math.max(count, 1));
        return Math.min(MOST_PARTS, Math.max(1 << bits / 3, Math.min(FEW_PARTS, 1 << bits)));
    }

    @Override
    public int items() {
        return parts.count;
    }

    @Override
    public IntConsumer body() {
        return parts;
    }

    @Override
    public Class<Accumulating> loop() {
        return Accumulating.class;
    }

    @Override
    public boolean prepare(Settings device) {
        return Launcher.offer(Mode.COMPILE, device, 0, parts.containers.length, parts);
    }

    @Override
    public void runOn(Settings device) {
        runOn(device, 0, parts.containers.length);
    }

    @Override
    public void runOn(Settings device, int from, int to) {
        Launcher.launch(device, from, to, parts);
    }

    @Override
    public void runOnJvm(Mover mover) {
        mover.run(parts.containers.length, parts, this);
    }

    record Parts(int count, Object[] containers, ObjIntConsumer<Object> subject) implements Wrapper {
        int start(int part) {
            return (int) ((long) count * part >> Integer.numberOfTrailingZeros(containers.length));
        }

        @Override
        public void accept(int part) {
            Object container = containers[part];
            for (int index = start(part), end = start(part + 1); index < end; index++) {
                subject.accept(container, index);
            }
        }

        @Override
        public long itemsIn(int from, int to) {
            return start(to) - start(from);
        }
    }

    /** It calls the accumulator itself, so that the JIT can inline that into a {@linkplain ItemLoop#copyOf copy}. */
    public static final class Accumulating implements ItemLoop {
        @Override
        public void run(int from, int to, IntConsumer body) {
            Parts parts = (Parts) body;
            ObjIntConsumer<Object> accumulator = parts.subject();
            for (int part = from; part < to; part++) {
                Object container = parts.containers()[part];
                for (int index = parts.start(part), end = parts.start(part + 1); index < end; index++) {
                    accumulator.accept(container, index);
                }
            }
        }
    }
}
