package dev.sunda.cuda;

import dev.sunda.Sunda;
import dev.sunda.internal.auto.ChosenByAuto;
import java.util.function.IntConsumer;

/** For child JVMs whose launches go to a card as if {@code auto} had chosen it. */
final class Cards {
    /** Such a launch may be refused until its kernel is ready. */
    static void launchUntilTaken(int items, IntConsumer body) {
        for (long before = Sunda.statistics().launches("ptx"); Sunda.statistics().launches("ptx") == before; ) {
            ChosenByAuto.forEach(items, body);
        }
    }

    private Cards() {}
}
