package dev.sunda.internal.launch;

/** A body whose items' results go on to more code, in order. It is for a launch that {@link Settings#leavingItems}. */
public interface Feeding extends Wrapper {
    /** Passes on the results of the items below {@code end}, and runs those that the device has not finished. */
    void catchUp(int end);
}
