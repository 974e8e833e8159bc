package dev.sunda.fuzz.writer;

/**
 * How a value is meant to depend on the item. It is only an aim: an assignment under a divergent branch makes a
 * uniform variable vary, and those are the programs that test a vectoriser.
 */
public enum Shape {
    UNIFORM,
    /** A uniform multiple of the index, plus a uniform offset. */
    AFFINE,
    VARYING
}
