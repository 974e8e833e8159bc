package dev.sunda.internal.stream;

import dev.sunda.internal.auto.Auto;
import java.util.function.Consumer;

/**
 * A stream that its caller offers in one piece, for all of a device's cores. If {@code auto} starts it on the JVM and
 * it may be long, it runs in sections, so that it can still move.
 */
abstract class WholeStream extends StreamJob {
    final Chain chain;
    final Source source;
    final Sections sections;

    /** Has the JDK run the stream, in these sections unless they are null. */
    final Consumer<Sections> byJdk;

    WholeStream(Chain chain, Source source, Sections sections, Consumer<Sections> byJdk) {
        super(sections.settings);
        this.chain = chain;
        this.source = source;
        this.sections = sections;
        this.byJdk = byJdk;
    }

    @Override
    public final int items() {
        return source.size();
    }

    @Override
    final void leaveToJdk(boolean isRefused) {
        boolean mayMove = sections.current() != sections || isRefused && !chain.hasAction()
                || settings.isAuto() && Auto.of(body()).mayLastLong(this, settings, isRefused);
        long start = System.nanoTime();
        byJdk.accept(mayMove ? sections : null);
        sections.pace.noteStream(items(), System.nanoTime() - start);
    }
}
