package dev.sunda.fuzz;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.behaviour.harness.Outputs;
import dev.sunda.behaviour.harness.PlainLoop;
import dev.sunda.fuzz.Features.Form;
import java.util.List;
import java.util.function.Function;

/** What a program must do with one set of inputs, wherever it runs and however often. */
final class Reference {
    /** Enough for a reduction to be folded in one kernel, however many cores there are. */
    private static final int FOLDED = 512 * Runtime.getRuntime().availableProcessors() + 77;
    /** Enough to tell {@link Draws#CHANCE} from its square. */
    private static final int DRAWN = Math.max(FOLDED, 2000);
    /** Enough to tell whether a tally is thrown away when it has a detour, which shows only if many have none. */
    private static final int TALLIES = 500;

    private final Features features;
    private final Class<?> compiled;
    private final int items;
    private final long seed;
    private PlainLoop loop;
    private Object result;

    Reference(Program program, Class<?> compiled, int items, long seed) {
        features = program.features();
        this.compiled = compiled;
        this.items = items;
        this.seed = seed;
    }

    /** The fewest items with which a launch shows all that the program is about, or else {@code usual}. */
    static int tellingCount(Features features, int usual) {
        if (features.draws() && features.stores()) return DRAWN;
        return features.form() == Form.LOOP ? usual : FOLDED;
    }

    /** One call, on data of its own. */
    final class Run {
        final Inputs inputs = new Inputs(items, seed, features.tallies() ? 0.5 / items : Draws.CHANCE);
        final Call call = Program.make(compiled, inputs);
        private Throwable thrown;
        private Object actual;

        void launch(Function<Call, Object> way) {
            thrown = PlainLoop.thrownBy(() -> actual = way.apply(call));
        }

        void check() {
            runPlainLoop();
            loop.assertMatchedBy(call.plain(), thrown);
            if (thrown != null) return;
            if (features.tallies()) {
                assertEquals((long) result >> 32, (long) actual >> 32, "the high half of the total");
            } else {
                Outputs.assertEqual(List.of(result), List.of(actual));
                if (features.draws()) Draws.assertFair(inputs.draws());
            }
        }

        /** For a program that {@link Features#tallies}, which may run again on the same data. Returns its items. */
        long checkTallies(Function<Call, Object> way) {
            long detours = 0;
            for (int k = 0; k < TALLIES; k++) {
                launch(way);
                check();
                detours += (int) (long) actual;
            }
            Draws.assertLikely(detours, (long) TALLIES * items, inputs.chance());
            return (long) TALLIES * items;
        }
    }

    /** It waits until after the first launch, which would otherwise find every class initialised. */
    private void runPlainLoop() {
        if (loop != null) return;
        Call first = new Run().call;
        loop = new PlainLoop(first.plain(), () -> new Run().call.plain());
        if (!loop.throwsAnything()) result = first.expected().get();
    }
}
