package dev.sunda.internal.stream;

import static java.lang.Double.doubleToRawLongBits;
import static java.lang.Double.longBitsToDouble;

import java.util.function.DoubleFunction;
import java.util.function.DoublePredicate;
import java.util.function.DoubleToIntFunction;
import java.util.function.DoubleToLongFunction;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.LongFunction;
import java.util.function.LongPredicate;
import java.util.function.LongToDoubleFunction;
import java.util.function.LongToIntFunction;
import java.util.function.LongUnaryOperator;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;

/**
 * A map or a filter.
 *
 * @param function as the stream's method took it, or null if the stage only widens a number
 */
@SuppressWarnings("unchecked")
public record Stage(Shape in, Shape out, Object function, boolean isFilter) {
    Step before(Step next) {
        if (function == null) {
            return out == Shape.LONG ? next : (item, n, o) -> next.take(item, doubleToRawLongBits((double) n), null);
        }
        return isFilter ? filter(function, next) : switch (in) {
            case INT -> mapInt(function, next);
            case LONG -> mapLong(function, next);
            case DOUBLE -> mapDouble(function, next);
            case OBJECT -> mapObject(function, next);
        };
    }

    private Step filter(Object f, Step next) {
        return switch (in) {
            case INT -> (item, n, o) -> ((IntPredicate) f).test((int) n) ? next.take(item, n, null) : 0;
            case LONG -> (item, n, o) -> ((LongPredicate) f).test(n) ? next.take(item, n, null) : 0;
            case DOUBLE -> (item, n, o) ->
                    ((DoublePredicate) f).test(longBitsToDouble(n)) ? next.take(item, n, null) : 0;
            case OBJECT -> (item, n, o) -> ((Predicate<Object>) f).test(o) ? next.take(item, 0, o) : 0;
        };
    }

    private Step mapInt(Object f, Step next) {
        return switch (out) {
            case INT -> (item, n, o) -> next.take(item, ((IntUnaryOperator) f).applyAsInt((int) n), null);
            case LONG -> (item, n, o) -> next.take(item, ((IntToLongFunction) f).applyAsLong((int) n), null);
            case DOUBLE -> (item, n, o) ->
                    next.take(item, doubleToRawLongBits(((IntToDoubleFunction) f).applyAsDouble((int) n)), null);
            case OBJECT -> (item, n, o) -> next.take(item, 0, ((IntFunction<?>) f).apply((int) n));
        };
    }

    private Step mapLong(Object f, Step next) {
        return switch (out) {
            case INT -> (item, n, o) -> next.take(item, ((LongToIntFunction) f).applyAsInt(n), null);
            case LONG -> (item, n, o) -> next.take(item, ((LongUnaryOperator) f).applyAsLong(n), null);
            case DOUBLE -> (item, n, o) ->
                    next.take(item, doubleToRawLongBits(((LongToDoubleFunction) f).applyAsDouble(n)), null);
            case OBJECT -> (item, n, o) -> next.take(item, 0, ((LongFunction<?>) f).apply(n));
        };
    }

    private Step mapDouble(Object f, Step next) {
        return switch (out) {
            case INT -> (item, n, o) ->
                    next.take(item, ((DoubleToIntFunction) f).applyAsInt(longBitsToDouble(n)), null);
            case LONG -> (item, n, o) ->
                    next.take(item, ((DoubleToLongFunction) f).applyAsLong(longBitsToDouble(n)), null);
            case DOUBLE -> (item, n, o) -> next.take(
                    item, doubleToRawLongBits(((DoubleUnaryOperator) f).applyAsDouble(longBitsToDouble(n))), null);
            case OBJECT -> (item, n, o) -> next.take(item, 0, ((DoubleFunction<?>) f).apply(longBitsToDouble(n)));
        };
    }

    private Step mapObject(Object f, Step next) {
        return switch (out) {
            case INT -> (item, n, o) -> next.take(item, ((ToIntFunction<Object>) f).applyAsInt(o), null);
            case LONG -> (item, n, o) -> next.take(item, ((ToLongFunction<Object>) f).applyAsLong(o), null);
            case DOUBLE -> (item, n, o) ->
                    next.take(item, doubleToRawLongBits(((ToDoubleFunction<Object>) f).applyAsDouble(o)), null);
            case OBJECT -> (item, n, o) -> next.take(item, 0, ((Function<Object, ?>) f).apply(o));
        };
    }
}
