package dev.sunda.internal.stream;

import dev.sunda.internal.auto.Auto;
import dev.sunda.internal.auto.Policy;
import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Mode;
import dev.sunda.internal.launch.Movable;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.launch.Wrapper;
import dev.sunda.internal.loader.NativeLibrary;
import dev.sunda.internal.threads.Background;
import dev.sunda.internal.threads.ItemLoop;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Spliterator;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntConsumer;
import java.util.stream.StreamSupport;

/**
 * Lets a stream that runs only once, but for long, reach a device under {@code auto}. Until the compiler has found
 * it eligible, its items are a parallel stream of the JDK's. That stream's tasks then stop, and leave an ordinary job.
 */
final class FirstStream {
    /** Fewer items would not fill a device's lanes. */
    private static final int FEWEST_ITEMS = 128;

    /** A task looks up from its items about this often. */
    private static final long TICK_NANOS = 500_000;

    private final int count;
    private final IntConsumer body;
    private final Settings settings;
    private final long start = System.nanoTime();
    private final AtomicBoolean hasAsked = new AtomicBoolean();
    private final List<Part> stopped = new ArrayList<>();
    private volatile boolean isEligible;

    /** Returns false, with nothing run, unless the stream is the first of its size. */
    static boolean run(int count, IntConsumer body) {
        if (count < FEWEST_ITEMS || !Auto.of(body).isFirstOfItsSize(count)) {
            return false;
        }
        Settings settings = Settings.current().forStream();
        if (settings.isAuto()) {
            new FirstStream(count, body, settings).runToEnd();
        }
        return settings.isAuto();
    }

    private FirstStream(int count, IntConsumer body, Settings settings) {
        this.count = count;
        this.body = body;
        this.settings = settings;
    }

    private void runToEnd() {
        StreamSupport.intStream(new Part(0, count), true).forEach(body);
        if (!stopped.isEmpty()) {
            stopped.sort(Comparator.comparingInt(part -> part.from));
            Launcher.send(new Remainder(body, count, stopped), settings);
        }
    }

    /** If it throws, the JDK finishes the stream, and then auto compiles the body itself and reports what happens. */
    private void askCompiler() {
        // The parts that stop are run one after another, so a handler in one could wait for ever for the next.
        Settings device = settings.optional(DeviceKind.CPU);
        isEligible = NativeLibrary.load(false) && Launcher.offer(Mode.COMPILE_CATCHLESS, device, 0, count, body);
    }

    private final class Part implements Spliterator.OfInt {
        int from;
        final int to;

        Part(int from, int to) {
            this.from = from;
            this.to = to;
        }

        @Override
        public void forEachRemaining(IntConsumer action) {
            for (long before = System.nanoTime(), chunkSize = 1; from < to && !isEligible; ) {
                int end = (int) Math.min(to, from + chunkSize);
                for (int item = from; item < end; item++) {
                    action.accept(item);
                }
                from = end;
                long now = System.nanoTime();
                chunkSize = now - before < TICK_NANOS ? 2 * chunkSize : (chunkSize + 1) / 2;
                before = now;
                if (now - start >= Policy.FIRST_EARNING_NANOS && !hasAsked.get() && !hasAsked.getAndSet(true)) {
                    Background.start(FirstStream.this::askCompiler);
                }
            }
            if (from < to) {
                synchronized (stopped) {
                    stopped.add(this);
                }
            }
        }

        @Override
        public boolean tryAdvance(IntConsumer action) {
            boolean hasItem = from < to;
            if (hasItem) {
                action.accept(from++);
            }
            return hasItem;
        }

        @Override
        public Part trySplit() {
            int first = from;
            from += (to - from) / 2;
            return first == from ? null : new Part(first, from);
        }

        @Override
        public long estimateSize() {
            return to - from;
        }

        @Override
        public int characteristics() {
            return ORDERED | SIZED | SUBSIZED;
        }
    }

    /** The items of the stopped parts, numbered from 0 as the parts of a job. */
    private record Remainder(IntConsumer body, int count, List<Part> parts) implements Movable, Movable.OnDevice {
        @Override
        public int items() {
            return parts.stream().mapToInt(part -> part.to - part.from).sum();
        }

        @Override
        public boolean prepare(Settings device) {
            return Launcher.offer(Mode.COMPILE, device, 0, count, body);
        }

        @Override
        public void runOn(Settings device) {
            runOn(device, 0, items());
        }

        @Override
        public void runOn(Settings device, int first, int end) {
            forEachRange(first, end, (from, to, items) -> Launcher.launch(device, from, to, items));
        }

        @Override
        public void runOnJvm(Mover mover) {
            mover.run(items(), new OnJvm(this), this);
        }

        void forEachRange(int first, int end, ItemLoop loop) {
            int skipped = 0;
            for (Part part : parts) {
                int size = part.to - part.from;
                int low = Math.max(first - skipped, 0), high = Math.min(end - skipped, size);
                if (low < high) {
                    loop.run(part.from + low, part.from + high, body);
                }
                skipped += size;
            }
        }
    }

    private record OnJvm(Remainder subject) implements Wrapper {
        @Override
        public void accept(int index) {
            acceptAll(index, index + 1);
        }

        @Override
        public void acceptAll(int first, int end) {
            subject.forEachRange(first, end, ItemLoop.SHARED);
        }
    }
}
