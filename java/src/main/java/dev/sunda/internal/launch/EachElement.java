package dev.sunda.internal.launch;

import java.util.function.Consumer;

/** The body of a launch over an array. */
record EachElement(Object[] items, Consumer<Object> subject) implements Wrapper {
    @Override
    public void accept(int index) {
        subject.accept(items[index]);
    }
}
