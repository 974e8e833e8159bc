package dev.sunda.internal.stream;

import dev.sunda.internal.launch.Settings;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/** One launch for all the elements. If that gives terms, the JDK's tasks then pass them on. */
public final class WholeChain extends WholeStream {
    public WholeChain(Chain chain, Source source, Sections sections, Consumer<Sections> byJdk) {
        super(chain, source, sections, byJdk);
    }

    /** Objects might take any amount of the heap before the next stage had seen the first of them. */
    public static boolean suits(Chain chain, Source source, Sections sections) {
        return chain.hasAction() || !chain.makesObjects() && source.size() <= sections.mostTerms(1);
    }

    @Override
    public IntConsumer body() {
        return Batch.sample(chain);
    }

    @Override
    public IntConsumer realBody() {
        return new Batch(chain, source).body();
    }

    @Override
    boolean compile(Settings device) {
        return sections.compile(source, device);
    }

    @Override
    boolean launch(Settings device) {
        Batch batch = new Batch(chain, source);
        boolean isTaken = sections.launch(batch, device);
        if (isTaken && !chain.hasAction()) {
            byJdk.accept(sections.reading(batch, source));
        }
        return isTaken;
    }
}
