package dev.sunda.internal.launch;

import java.util.function.IntConsumer;

/** A value for each class of body. The class refers to its value, so this keeps neither it nor its loader alive. */
public abstract class PerBody<T> {
    private final Values ofBodies = new Values();

    /** By the class of a {@link Wrapper}, and then by that of its subject, which may be a body in its own right too. */
    private final ClassValue<Values> ofSubjects = new ClassValue<>() {
        @Override
        protected Values computeValue(Class<?> wrapperClass) {
            return new Values();
        }
    };

    /** Threads that race may each make one, and all but one are dropped. */
    protected abstract T create();

    public final T of(IntConsumer body) {
        return body instanceof Wrapper wrapper
                ? ofSubjects.get(wrapper.getClass()).get(wrapper.subject().getClass())
                : ofBodies.get(body.getClass());
    }

    private final class Values extends ClassValue<T> {
        @Override
        protected T computeValue(Class<?> bodyClass) {
            return create();
        }
    }
}
