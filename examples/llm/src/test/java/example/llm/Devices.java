package example.llm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.Placement;
import dev.sunda.Resident;
import dev.sunda.Statistics;
import dev.sunda.Sunda;
import java.util.List;
import java.util.function.Supplier;

/** Runs work on one device. The build turns strict mode on, and makes {@code ptx} the simulator. */
final class Devices {
    @SuppressWarnings("try")
    static <T> T on(String device, Supplier<T> work) {
        try (Placement placement = Sunda.placeOn(device, 2)) {
            Statistics before = Sunda.statistics();
            T result = work.get();
            Statistics after = Sunda.statistics();
            assertTrue(after.items(device) > before.items(device), "items ran on " + device);
            assertEquals(before.itemsHandedBack(), after.itemsHandedBack(), "items handed back");
            return result;
        }
    }

    /** The logits after each token, from a resident scope. */
    static float[][] logits(String device, Model model, List<Integer> tokens) {
        Transformer transformer = new Transformer(model, tokens.size());
        return on(device, () -> {
            float[][] all = new float[tokens.size()][];
            try (Resident scope = Sunda.resident(transformer.arrays())) {
                for (int position = 0; position < all.length; position++) {
                    transformer.feed(tokens.get(position), position);
                    float[] logits = transformer.logits();
                    scope.fetch(logits);
                    all[position] = logits.clone();
                }
            }
            return all;
        });
    }

    private Devices() {}
}
