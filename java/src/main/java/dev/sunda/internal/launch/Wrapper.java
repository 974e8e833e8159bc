package dev.sunda.internal.launch;

import java.util.function.IntConsumer;

/** A body of Sunda's own around a function of the user's. Its kernels are named after that, and kept with its class. */
public interface Wrapper extends IntConsumer {
    Object subject();

    /** Runs some items on the JVM, in order. */
    default void acceptAll(int from, int to) {
        for (int index = from; index < to; index++) {
            accept(index);
        }
    }

    /** How many of the user's items these indices stand for. It is 0 if they only combine what others have found. */
    default long itemsIn(int from, int to) {
        return to - from;
    }

    /** The user's part of any body. */
    static Object subjectOf(Object body) {
        return body instanceof Wrapper wrapper ? wrapper.subject() : body;
    }

    /** The class that the user's lambda was written in, or that of any other subject. */
    static String nameOf(Object body) {
        String name = subjectOf(body).getClass().getName();
        int generated = name.indexOf("$$Lambda");
        return generated < 0 ? name : name.substring(0, generated);
    }
}
