package dev.sunda.internal.stream;

/** The rest of a chain, from one stage on. One signature serves every shape, and a kernel keeps none of its casts. */
interface Step {
    /**
     * @param number the element, or its bits if it is a double
     * @param object the element, if it is no number
     * @return what the last step does, or 0 if a filter has dropped the element
     */
    long take(int item, long number, Object object);
}
