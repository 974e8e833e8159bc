package dev.sunda.ptx;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes the length of an array parameter the number of threads along an axis, whatever the launch asks for there.
 * Arrays that name the same axis must have the same length.
 *
 * <pre>{@code
 * static void twice(@ParallelOver(dimension = X) float[] values, @Warp(dimension = X) int i) {
 *     values[i] *= 2;
 * }
 * }</pre>
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.PARAMETER)
public @interface ParallelOver {
    /**
     * Names the axis.
     *
     * @return the axis whose extent is the array's length
     */
    ThreadDimension dimension() default ThreadDimension.X;
}
