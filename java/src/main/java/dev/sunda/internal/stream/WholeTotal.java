package dev.sunda.internal.stream;

import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.reduce.Reduction;
import dev.sunda.internal.reduce.Terms;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.IntBinaryOperator;
import java.util.function.IntConsumer;
import java.util.function.IntToLongFunction;
import java.util.function.LongBinaryOperator;

/** A {@link Total} as an ordinary reduction, all of which a device does. */
public final class WholeTotal extends WholeStream {
    private final Total total;
    private final boolean isInt;
    private final Reduction reduction;

    public WholeTotal(Chain chain, Total total, Source source, Sections sections, Consumer<Sections> byJdk) {
        super(chain, source, sections, byJdk);
        this.total = total;
        isInt = total != Total.COUNT && chain.out() == Shape.INT;
        Step steps = chain.between(source, total == Total.COUNT ? (item, n, o) -> 1 : (item, n, o) -> n);
        int from = source.from();
        // The compiler finds rows and columns only in the item's own index.
        IntToLongFunction map =
                from == 0 ? item -> steps.take(item, 0, null) : item -> steps.take(from + item, 0, null);
        Terms terms = isInt
                ? new Terms.OfInt(item -> (int) map.applyAsLong(item), onInts(total))
                : new Terms.OfLong(map, onLongs(total));
        reduction = new Reduction(source.size(), OptionalLong.empty(), new StreamTerms(terms, chain.subject()));
    }

    private static IntBinaryOperator onInts(Total total) {
        return total == Total.MIN ? Math::min : total == Total.MAX ? Math::max : Integer::sum;
    }

    private static LongBinaryOperator onLongs(Total total) {
        return total == Total.MIN ? Math::min : total == Total.MAX ? Math::max : Long::sum;
    }

    /** As the JDK's operation gives it, once a device has taken the job. */
    public Object result() {
        long value = reduction.result();
        if (total == Total.MIN || total == Total.MAX) {
            return isInt ? OptionalInt.of((int) value) : OptionalLong.of(value);
        }
        return isInt ? (Object) (int) value : (Object) value;
    }

    @Override
    public IntConsumer body() {
        return reduction.body();
    }

    @Override
    boolean compile(Settings device) {
        return reduction.prepare(device);
    }

    @Override
    boolean launch(Settings device) {
        return reduction.offer(device);
    }

    private record StreamTerms(Terms terms, Object map) implements Terms.Derived {
        @Override
        public long value(int item) {
            return terms.value(item);
        }
    }
}
