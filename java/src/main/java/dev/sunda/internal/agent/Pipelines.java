package dev.sunda.internal.agent;

import dev.sunda.internal.agent.Stages.Prefix;
import dev.sunda.internal.device.Residency;
import dev.sunda.internal.report.Report;
import dev.sunda.internal.stream.Chain;
import dev.sunda.internal.stream.Sections;
import dev.sunda.internal.stream.Source;
import dev.sunda.internal.stream.Total;
import dev.sunda.internal.stream.WholeChain;
import dev.sunda.internal.stream.WholeTotal;
import java.util.Spliterator;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.function.Consumer;

/** Finds the part of a stream that a device can run, and the best way to offer it: whole, or in the JDK's tasks. */
final class Pipelines implements Sections.Jdk {
    private static final boolean COMMON_POOL_HAS_NO_WORKER =
            Integer.getInteger("java.util.concurrent.ForkJoinPool.common.parallelism", 1) <= 0;

    /** Either what a device can run, or why the JDK keeps the stream, worded to follow "because". */
    private record Finding(Chain chain, String reason) {
        static Finding kept(String reason) {
            return new Finding(null, reason);
        }
    }

    private final Probe probe;

    /** They are learnt when a stream first needs them, which takes tens of milliseconds. */
    private volatile Actions actions;
    private volatile Totals totals;
    private Stages stages;
    private Sources sources;

    private volatile Thread learner;
    private volatile boolean isJdkUnknown;

    Pipelines(Probe probe) {
        this.probe = probe;
    }

    /** Runs the stream if it is one from which this thread is learning. */
    boolean takesSample(Evaluation stream) {
        boolean isSample = learner == Thread.currentThread();
        if (isSample) {
            probe.capture(stream);
        }
        return isSample;
    }

    void run(Evaluation stream) {
        Sections sections = sectionsOf(examine(stream));
        if (sections == null || !sections.isWorthIt(stream.source.estimateSize())) {
            stream.run();
            return;
        }
        Chain chain = sections.chain();
        // A task of a pool keeps to its own thread, since the pool's others have work, or are not to have any.
        Source whole = ForkJoinTask.inForkJoinPool() ? null : sources.of(stream.source);
        Consumer<Sections> byJdk = with -> {
            if (with == null) {
                stream.run();
            } else {
                Traversal.run(stream, with);
            }
        };
        Total total = whole == null || chain.hasAction() ? null : totalOf(stream.operation);
        // The JDK may count the elements without running any stage, so their terms must not be computed ahead.
        boolean needsEveryTerm = total != Total.COUNT && !isJdkUnknown;
        if (total != null && total.suits(chain)) {
            WholeTotal job = new WholeTotal(chain, total, whole, sections, byJdk);
            if (job.run()) {
                stream.result = job.result();
                Source.useUp(stream.source);
            }
        } else if (whole != null && needsEveryTerm && WholeChain.suits(chain, whole, sections)) {
            if (new WholeChain(chain, whole, sections, byJdk).run() && chain.hasAction()) {
                Source.useUp(stream.source);
            }
        } else {
            Traversal.run(stream, sections);
        }
    }

    private Total totalOf(Object operation) {
        return operation != null && (totals != null || learn(true)) ? totals.of(operation) : null;
    }

    /** For a stream that is running, whose source must be left alone. Null if it stays with the JDK. */
    Sections sectionsOf(Evaluation stream) {
        return sectionsOf(examineStages(stream));
    }

    private Sections sectionsOf(Finding finding) {
        return finding.chain == null ? null : Sections.of(finding.chain, this);
    }

    void runAndReport(Evaluation stream, Dispatcher dispatcher) {
        if (!Report.IS_WANTED || stream.source.estimateSize() == 0) {
            dispatcher.run(stream);
            return;
        }
        Finding finding = examine(stream);
        Report.Line line = finding.chain == null
                ? Report.ofStreamLeftAlone(finding.reason)
                : Report.of(finding.chain.subject(), "stream");
        Chain stages = finding.chain == null ? null : finding.chain.withoutAction();
        if (stages != null) {
            Report.share(stages.subject(), line);
        }
        line.time(stream.source.getExactSizeIfKnown(), () -> dispatcher.run(stream));
    }

    private Finding examine(Evaluation stream) {
        if (stream.mayStopEarly) {
            return Finding.kept("it may stop early; a filter and a count would visit every element");
        }
        if (!stream.hasSections()) {
            return unsuited(stream);
        }
        return examineStages(stream);
    }

    private static Finding unsuited(Evaluation stream) {
        return Finding.kept(Report.IS_WANTED
                ? "its source, a " + stream.source.getClass().getName()
                        + ", is not that of a range, an array or one of the JDK's lists"
                : "");
    }

    private Finding examineStages(Evaluation stream) {
        // Items that only one thread runs never race, as lanes would.
        boolean hasOneThread = ForkJoinTask.inForkJoinPool() && ForkJoinTask.getPool() != ForkJoinPool.commonPool()
                ? ForkJoinTask.getPool().getParallelism() == 1
                : COMMON_POOL_HAS_NO_WORKER;
        if (hasOneThread) {
            return Finding.kept("its pool has only one thread");
        }
        if (Residency.isActive()) {
            return Finding.kept("a resident scope is open; use Sunda.forEach there");
        }
        if (isJdkUnknown || actions == null && !learn(false)) {
            return Finding.kept("this JDK's streams are not as the agent expects");
        }
        Prefix prefix = stages.prefixOf(stream.lastStage);
        if (!sources.areStored(stream.source, prefix.shape())) {
            return unsuited(stream);
        }
        Object action = prefix.obstacle() == null ? actions.of(stream.operation) : null;
        Chain chain = action != null
                ? new Chain(prefix.shape(), prefix.stages(), action, actions.subjectOf(action), true)
                : Chain.of(prefix.shape(), prefix.stages(), prefix.obstacle() == null);
        if (chain != null) {
            return new Finding(chain, null);
        }
        return Finding.kept(prefix.obstacle() == null
                ? "it has no map, filter or forEach; move its work into one of those"
                : "no map or filter comes before its " + prefix.obstacle() + "; move its work into one that does");
    }

    private synchronized boolean learn(boolean wantsTotals) {
        if (isJdkUnknown) {
            return false;
        }
        learner = Thread.currentThread();
        try {
            if (actions == null) {
                stages = new Stages(probe);
                sources = new Sources(probe);
                actions = new Actions(probe);
            }
            if (wantsTotals && totals == null) {
                totals = new Totals(probe);
            }
        } catch (RuntimeException | LinkageError cause) {
            isJdkUnknown = true;
            Agent.reportUnknownJdk(cause);
        } finally {
            learner = null;
        }
        return !isJdkUnknown;
    }

    @Override
    public Source sourceOf(Spliterator<?> elements) {
        return sources.of(elements);
    }

    @Override
    public Object downstreamOf(Object sink) {
        return stages.downstreamOf(sink);
    }
}
