package dev.sunda.ptx;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Replaces an {@code int} parameter by the thread's index along an axis of the whole grid, from 0. A launch may pass
 * any int for it, or leave out all such parameters.
 *
 * <pre>{@code
 * static void squares(int[] out, @Warp(dimension = X) int i) {
 *     out[i] = i * i;
 * }
 *
 * kernel.executeParallel(out.length, 1, 1, out);
 * }</pre>
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.PARAMETER)
public @interface Warp {
    /**
     * Names the axis.
     *
     * @return the axis whose index the parameter gets
     */
    ThreadDimension dimension() default ThreadDimension.X;
}
