package dev.sunda.behaviour.harness;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** The order of a reduction, as its documentation gives it. */
public final class Pairs {
    public static <T> T reduce(int count, T identity, IntFunction<T> map, BinaryOperator<T> operator) {
        List<T> level = IntStream.range(0, count).mapToObj(map).toList();
        while (level.size() > 1) {
            List<T> next = new ArrayList<>();
            for (int k = 0; k < level.size(); k += 2) {
                next.add(k + 1 < level.size() ? operator.apply(level.get(k), level.get(k + 1)) : level.get(k));
            }
            level = next;
        }
        return level.isEmpty() ? identity : operator.apply(identity, level.get(0));
    }

    private Pairs() {}
}
