package dev.sunda.fuzz.nests;

import dev.sunda.fuzz.nests.Operand.Place;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** What the code that is being written can name. */
final class Scope {
    /** The counters of which no two items have the same values. */
    final List<Counter> owners = new ArrayList<>();
    /** The owners and the loops' counters, with the innermost last. */
    final List<Counter> counters = new ArrayList<>();
    final List<Operand> inputs = new ArrayList<>(), outputs = new ArrayList<>();
    /** Places that go with an enclosing loop. */
    final List<Place> ready = new ArrayList<>();
    /** Locals of the wide type that are assigned again, and those that are not. */
    final List<String> sums = new ArrayList<>(), values = new ArrayList<>();
    final List<String> labels = new ArrayList<>();
    /** Whether the items own only the rows after {@code pivot}. */
    boolean hasPivot;

    /** Returns null if there is none. */
    Counter named(String name) {
        return counters.stream().filter(counter -> counter.name().equals(name)).findAny().orElse(null);
    }

    boolean isOwner(Counter counter) {
        return owners.stream().anyMatch(owner -> owner.name().equals(counter.name()));
    }

    Counter innermost() {
        return counters.get(counters.size() - 1);
    }

    /** Forgets the locals that {@code writer} declares. Operands that have no maker are among them. */
    String block(Supplier<String> writer) {
        List<Runnable> undo = List.of(keep(counters), keep(ready), keep(sums), keep(values), keep(labels));
        List<Operand> outer = new ArrayList<>(inputs);
        outer.addAll(outputs);
        String text = writer.get();
        undo.forEach(Runnable::run);
        for (List<Operand> operands : List.of(inputs, outputs)) {
            operands.removeIf(operand -> operand.maker() == null && !outer.contains(operand));
        }
        return text;
    }

    private static <T> Runnable keep(List<T> list) {
        List<T> before = List.copyOf(list);
        return () -> {
            list.clear();
            list.addAll(before);
        };
    }
}
