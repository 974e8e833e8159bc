package dev.sunda.internal.reduce;

import dev.sunda.OffloadException;
import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.device.GpuDriver;
import dev.sunda.internal.device.Residency;
import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Mode;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.reduce.Level.Unrolled;
import java.util.OptionalLong;

/**
 * A reduction by ordinary launches, which take any map and any operator. Each launch computes a {@link Level} of the
 * {@link Pairwise} tree from the one before. An object serves one call of {@link #reduce} or {@link #fill}.
 */
final class TreeReduction {
    /** How far a launch climbs. */
    enum Step {
        /** One level. */
        SINGLE(18),
        /** Four levels, for light functions on the CPU. */
        UNROLLED(20),
        /** As many as leave five launches in all, since each costs a GPU with its own memory a round trip. */
        TALL(31);

        /** The items are reduced in sections of 2 to this power, so that what a section reads stays in the cache. */
        final int sectionBits;

        Step(int sectionBits) {
            this.sectionBits = sectionBits;
        }
    }

    /** A shorter reduction takes single steps. */
    private static final int LONG = 1 << 13;

    /** The first tall step has up to 2^17 items, which keep a GPU busy, and each later one climbs six levels. */
    private static final int WIDTH_BITS = 17, LATER_HEIGHT = 6;

    /** The items for which a kernel is compiled. */
    static final int SAMPLE = 256;

    private static final SpareArray LOWER = new SpareArray(), UPPER = new SpareArray();

    private final Settings device;
    private final Terms terms;
    private final Step step;

    /** The levels take these in turn. */
    private final long[] lower, upper;

    /** Whether the next launch ends the reduction if the device refuses it. Otherwise the JVM runs that launch. */
    private boolean mayRefuse;

    /** For so many items. See {@link #hasRoom}. */
    TreeReduction(Settings device, Terms terms, Step step, int count) {
        this.device = device;
        this.terms = terms;
        this.step = step;
        int height = step == Step.TALL ? tallHeight(count) : step == Step.UNROLLED ? Unrolled.HEIGHT : 0;
        int size = Level.nodesAbove((int) Math.min(count, 1L << step.sectionBits), height);
        lower = LOWER.take(size, device);
        upper = lower == null ? null : UPPER.take(step == Step.TALL ? 0 : size / 2 + 1, device);
        if (!hasRoom() && device.strict()) {
            throw new OffloadException("the Java heap has no room for the values of a reduction");
        }
    }

    /** If the heap had none, the reduction cannot run. The JVM needs none, so it can take the job. */
    boolean hasRoom() {
        return upper != null;
    }

    static boolean prepare(Settings device, Terms terms, int count) {
        int size = Math.min(count, SAMPLE);
        return takesTallSteps(device, terms, count)
                || compiles(Mode.COMPILE, device, new Level.Leaves(terms, 0, size, new long[size]))
                        && compilesOperator(device, terms);
    }

    /** The best for a whole job. It compiles the kernels of any but single steps. */
    static Step stepFor(Settings device, Terms terms, int count) {
        Mode mode = Mode.COMPILE_TENTATIVE;
        boolean unrolls = mayUnroll(device, count)
                && Unrolling.of(terms).pays()
                && compiles(mode, device, new Unrolled(terms, 0, Unrolled.LEAVES, new long[1]))
                && compiles(mode, device, new Unrolled(sampleNodes(terms), 0, Unrolled.LEAVES, new long[1]));
        return unrolls ? Step.UNROLLED : takesTallSteps(device, terms, count) ? Step.TALL : Step.SINGLE;
    }

    private static boolean mayUnroll(Settings device, int count) {
        return device.kind() == DeviceKind.CPU && count >= LONG;
    }

    /** Nothing is freed within an item, so one that allocated would need the room of all its leaves. */
    private static boolean takesTallSteps(Settings device, Terms terms, int count) {
        return device.kind().has(GpuDriver.OWN_MEMORY)
                && count >= LONG
                && compiles(Mode.COMPILE_HEAPLESS, device, new Subtrees(terms, SAMPLE, 0, new long[SAMPLE]))
                && compiles(Mode.COMPILE_HEAPLESS, device, new Subtrees(sampleNodes(terms), 2, 1, new long[1]));
    }

    private static boolean compilesOperator(Settings device, Terms terms) {
        return compiles(Mode.COMPILE, device, new Level.Parents(terms, new long[2], 0, 2, new long[1]));
    }

    private static Terms sampleNodes(Terms terms) {
        return new Terms.OfNodes(terms, new long[Unrolled.LEAVES]);
    }

    private static boolean compiles(Mode mode, Settings device, Level sample) {
        return Launcher.offer(mode, device, 0, sample.size(), sample);
    }

    private static int tallHeight(int count) {
        return Math.max(0, Integer.SIZE - Integer.numberOfLeadingZeros(count - 1) - WIDTH_BITS);
    }

    /** Empty, with no item run, if it is an offer and the device refuses. */
    OptionalLong reduce(int count, OptionalLong identity, boolean isOffer) {
        long start = System.nanoTime();
        mayRefuse = isOffer;
        long[] roots = new long[Level.nodesAbove(count, step.sectionBits)];
        Subtrees sections = new Subtrees(terms, count, step.sectionBits, roots);
        try {
            // Once the map has run, it is too late to ask of the operator.
            if (isOffer && step != Step.TALL && !compilesOperator(device, terms) || !fill(sections, 0, roots.length)) {
                return OptionalLong.empty();
            }
        } catch (Throwable thrown) {
            sections.checkBefore(thrown);
            throw thrown;
        }
        long root = rootOf(roots);
        long total = identity.isPresent() ? rootOf(identity.getAsLong(), root) : root;
        release();
        if (mayUnroll(device, count)) {
            Unrolling.of(terms).note(step == Step.UNROLLED, (double) (System.nanoTime() - start) / count);
        }
        return OptionalLong.of(total);
    }

    /** Finds the totals of some subtrees that are no taller than a section. Returns false if the device refuses. */
    boolean fill(Subtrees subtrees, int from, int to) {
        int inASection = 1 << step.sectionBits - subtrees.height;
        for (int node = from; node < to; node += inASection) {
            int first = node << subtrees.height, end = subtrees.end(Math.min(to, node + inASection) - 1);
            if (!climb(terms, first, end - first, subtrees.height, subtrees, node)) {
                return false;
            }
        }
        return true;
    }

    /** Leaves the arrays to the next reduction. */
    void release() {
        LOWER.keep(lower);
        UPPER.keep(upper);
    }

    private long rootOf(long... nodes) {
        Subtrees root = new Subtrees(terms, nodes.length, Integer.SIZE - 1, new long[1]);
        climb(new Terms.OfNodes(terms, nodes), 0, nodes.length, root.height, root, 0);
        return root.totals[0];
    }

    /** Finds the nodes so many levels above some leaves, which are the nodes of {@code goal} from {@code at} on. */
    private boolean climb(Terms leaves, int first, int count, int height, Level goal, int at) {
        if (leaves instanceof Terms.OfNodes known && (height == 0 || count == 1)) {
            System.arraycopy(known.nodes(), first, goal.totals, at, count);
            return true;
        }
        Level level = levelAbove(leaves, first, count, height);
        int launched = level.launchable();
        try {
            if (!mayRefuse) {
                Launcher.launch(device, 0, launched, level);
            } else if (!Launcher.offer(Mode.RUN, device, 0, launched, level)) {
                return false;
            }
            mayRefuse = false;
            if (launched < level.size()) {
                int covered = launched << level.height;
                climb(leaves, first + covered, count - covered, level.height, level, launched);
            }
        } catch (Throwable thrown) {
            level.failure.itemOf(thrown).ifPresent(known -> {
                device.jobScope().vacate();
                Residency.onHost(() -> replay(level.totals, known, height - level.height, goal, at, thrown));
            });
            throw thrown;
        }
        return climb(new Terms.OfNodes(terms, level.totals), 0, level.size(), height - level.height, goal, at);
    }

    /** The next step, which climbs at most so many levels. */
    private Level levelAbove(Terms leaves, int first, int count, int most) {
        long[] children = leaves instanceof Terms.OfNodes known ? known.nodes() : null;
        if (step == Step.TALL) {
            // A GPU has room for all of an array, however little of it is used.
            int height = children == null ? tallHeight(count) : Math.min(most, LATER_HEIGHT);
            long[] totals = children == null ? lower : new long[Level.nodesAbove(count, height)];
            return new Subtrees(leaves, count, height, device.jobScope().keepNodes(totals));
        }
        // The leaves that an unrolled level has left over are reduced while both arrays are in use.
        long[] totals = count < Unrolled.LEAVES ? new long[count] : children == lower ? upper : lower;
        if (step == Step.UNROLLED && count >= Unrolled.LEAVES && most >= Unrolled.HEIGHT) {
            return new Unrolled(leaves, first, count, totals);
        }
        return children == null
                ? new Level.Leaves(leaves, first, count, totals)
                : new Level.Parents(terms, children, first, count, totals);
    }

    /**
     * A node has failed, but a higher one to its left may fail too, and comes first. So the JVM climbs from the nodes
     * that are known, and tells {@code goal} which of its own fails.
     */
    private void replay(long[] nodes, int known, int height, Level goal, int at, Throwable cause) {
        int done = 0;
        try {
            for (; done < known >> height; done++) {
                goal.totals[at + done] = Pairwise.ofNodes(terms, nodes, done << height, 1 << height);
            }
            Pairwise.checkBefore(terms, nodes, done << height, known);
        } catch (Throwable earlier) {
            goal.failure.add(at + done, earlier);
            throw earlier;
        }
        goal.failure.add(at + done, cause);
    }
}
