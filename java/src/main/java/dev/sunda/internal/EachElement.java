package dev.sunda.internal;

import java.util.function.Consumer;
import java.util.function.IntConsumer;

/** The body of a launch over an array. The native library reads {@code body}, to name the kernel after it. */
record EachElement(Object[] items, Consumer<Object> body) implements IntConsumer {
    @Override
    public void accept(int index) {
        body.accept(items[index]);
    }
}
