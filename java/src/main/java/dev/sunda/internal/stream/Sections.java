package dev.sunda.internal.stream;

import dev.sunda.internal.auto.Auto;
import dev.sunda.internal.auto.Gains;
import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.heap.Allowance;
import dev.sunda.internal.launch.Mode;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.launch.ThreadPlacement;
import java.util.ArrayList;
import java.util.List;
import java.util.Spliterator;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/**
 * Runs a chain inside the JDK's own tasks, a section of a task's elements at a time, on that task's thread alone. So
 * the pool, the splitting, the later stages and the terminal operation are all the JDK's, and so are their results.
 */
public final class Sections {
    /** A section's terms should stay in its core's cache until they are read. A GPU wants all that it can get. */
    private static final int LONGEST = 1 << 15, LONGEST_ACTIONS = 1 << 18, MOST_TERMS = 1 << 22, SHORTEST = 1 << 8;

    /** Of objects on a named device, where nothing tells how large they are. */
    private static final int MOST_OBJECTS = 1 << 10;

    /** The terms of all threads take at most one part in this many of the free heap. */
    private static final int HEAP_SHARE = 16;

    /** For each thread, so much of the heap must be free for the objects of a section. */
    private static final long OBJECT_BYTES = 16 << 20;

    /** What only the agent can see of the JDK's objects. */
    public interface Jdk {
        /** Null if a kernel cannot read the elements where they are. Objects may then be copied. */
        Source sourceOf(Spliterator<?> elements);

        /** The sink after that of a {@link Stage}, or null if it is not known. */
        Object downstreamOf(Object sink);
    }

    final Settings settings;
    final Pace pace;
    private final Chain chain;
    private final Jdk jdk;
    private final int threads;
    private int longest;

    /** For the stages before an action that does not compile. */
    private volatile Sections successor;

    /** If the terms of the whole stream are known: they, and the source that they are of. */
    private Batch known;
    private Source whole;

    private Sections(Chain chain, Jdk jdk, Settings settings) {
        this.chain = chain;
        this.jdk = jdk;
        this.settings = settings;
        pace = Pace.of(chain);
        ForkJoinPool pool = ForkJoinTask.getPool();
        threads = (pool == null ? ForkJoinPool.getCommonPoolParallelism() : pool.getParallelism()) + 1;
    }

    /** For one stream. Null if a setting is wrong, or under {@code auto} if the heap has no room for its objects. */
    public static Sections of(Chain chain, Jdk jdk) {
        try {
            Settings settings = Settings.current();
            Chain stages = chain.withoutAction();
            boolean isShorterProven = stages != null && !settings.mayCollect() && Gains.isProven(stages.subject());
            Sections sections = of(isShorterProven ? stages : chain, jdk, settings);
            return sections == null ? null : sections.current();
        } catch (IllegalArgumentException wrongSetting) {
            StreamJob.reportFailure(wrongSetting);
            return null;
        }
    }

    private static Sections of(Chain chain, Jdk jdk, Settings settings) {
        Sections sections = new Sections(chain, jdk, settings);
        boolean needsRoom = chain.makesObjects() && !sections.settings.mayCollect();
        return needsRoom && !Allowance.canSpare(OBJECT_BYTES * sections.threads) ? null : sections;
    }

    public Chain chain() {
        return chain;
    }

    /** These, or those that have taken their place. */
    Sections current() {
        if (pace.isRefused && successor == null) {
            Chain stages = chain.withoutAction();
            Sections shorter = stages == null ? null : of(stages, jdk, settings);
            successor = shorter == null ? this : shorter;
        }
        return successor == null ? this : successor;
    }

    /** Compiles the chain for some elements, and returns whether the device takes it. */
    boolean compile(Source source, Settings device) {
        boolean isTaken = new Batch(chain, source).offer(Mode.COMPILE, device);
        if (device.kind() == DeviceKind.CPU) {
            pace.isRefused = !isTaken;
        }
        return isTaken;
    }

    /** Returns false, with nothing run, if the device does not take the batch. */
    boolean launch(Batch batch, Settings device) {
        boolean isTaken = batch.offer(Mode.RUN, device);
        // Under auto, that may only mean that the code is not ready.
        if (!isTaken && settings.mayCollect()) {
            pace.isRefused = true;
        }
        return isTaken;
    }

    /** Sections that only pass on the terms of a batch, which has run over all of a source. */
    Sections reading(Batch batch, Source source) {
        Sections reader = new Sections(chain, jdk, settings);
        reader.known = batch;
        reader.whole = source;
        return reader;
    }

    /** How many terms each of so many threads may hold. */
    int mostTerms(int holders) {
        long bytes = Math.min(Allowance.limit(settings.mayCollect()), Allowance.freeBytes() / HEAP_SHARE);
        return (int) Math.max(SHORTEST, Math.min(MOST_TERMS, bytes / Batch.TERM_BYTES / holders));
    }

    /** Whether a stream of so many elements may gain from running in these. */
    public boolean isWorthIt(long size) {
        return settings.mayCollect() || pace.isWorthIt(size);
    }

    /** The most elements of a section. */
    public int limit() {
        if (known != null) {
            return Integer.MAX_VALUE;
        } else if (current() != this) {
            return successor.limit();
        }
        if (longest == 0) {
            int cached = settings.kind().isGpu() ? MOST_TERMS : chain.hasAction() ? LONGEST_ACTIONS : LONGEST;
            longest = Integer.highestOneBit(Math.min(cached, mostTerms(threads)));
        }
        int wanted = !settings.mayCollect() ? pace.length(chain) : chain.makesObjects() ? MOST_OBJECTS : longest;
        return Math.min(wanted, longest);
    }

    /**
     * Does what {@code elements.forEachRemaining(sink)} would. Any thread may call it.
     *
     * @param unseenNanos see {@link dev.sunda.internal.launch.Unasked#unseenNanos}
     */
    public void run(Spliterator<?> elements, int size, Consumer<Object> sink, long unseenNanos) {
        if (known == null && current() != this) {
            successor.run(elements, size, sink, unseenNanos);
            return;
        }
        Object next = sink;
        for (int stage = 0; !chain.hasAction() && next != null && stage < chain.stages().size(); stage++) {
            next = jdk.downstreamOf(next);
        }
        Source source = jdk.sourceOf(elements);
        int offset = known == null || source == null ? -1 : whole.offsetOf(source);
        if (next != null && offset >= 0) {
            known.feed(offset, offset + size, sink, next);
            Source.useUp(elements);
        } else if (next != null && known == null) {
            new Section(elements, source, size, sink, next, unseenNanos).run();
        } else {
            elements.forEachRemaining(sink);
        }
    }

    private final class Section extends StreamJob {
        private final int size;
        private final Consumer<Object> sink;
        private final Object next;
        private final long unseenNanos;
        private Spliterator<?> elements;
        private Source source;

        Section(Spliterator<?> elements, Source source, int size, Consumer<Object> sink, Object next,
                long unseenNanos) {
            super(Sections.this.settings);
            this.elements = elements;
            this.source = source;
            this.size = size;
            this.sink = sink;
            this.next = next;
            this.unseenNanos = unseenNanos;
        }

        @Override
        public int items() {
            return size;
        }

        @Override
        public IntConsumer body() {
            return Batch.sample(chain);
        }

        @Override
        public boolean isSection() {
            return true;
        }

        @Override
        public long unseenNanos() {
            return unseenNanos;
        }

        @Override
        public boolean canPrepare() {
            return source != null;
        }

        @Override
        boolean compile(Settings device) {
            return Sections.this.compile(source, device);
        }

        @Override
        boolean launch(Settings device) {
            if (!locate()) {
                return false;
            }
            Batch batch = new Batch(chain, source);
            batch.connect(sink, next);
            ThreadPlacement alone = ThreadPlacement.ofOneCore();
            try {
                if (!Sections.this.launch(batch, device)) {
                    return false;
                }
            } finally {
                alone.close();
            }
            batch.catchUp(source.to());
            Source.useUp(elements);
            return true;
        }

        @Override
        void leaveToJdk(boolean isRefused) {
            // The compiler needs elements to look at.
            if (source == null && settings.isAuto() && Auto.of(body()).hasEarned(this, settings)) {
                locate();
            }
            long start = System.nanoTime();
            elements.forEachRemaining(sink);
            pace.note(chain, size, System.nanoTime() - start);
        }

        /** Copies the elements to where a kernel can read them, if need be. Returns false if there are none. */
        private boolean locate() {
            if (source == null && chain.shape() == Shape.OBJECT) {
                List<Object> copy = new ArrayList<>(size);
                elements.forEachRemaining(copy::add);
                elements = copy.spliterator();
                source = jdk.sourceOf(elements);
            }
            return source != null;
        }
    }
}
