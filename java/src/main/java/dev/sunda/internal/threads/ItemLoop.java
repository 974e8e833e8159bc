package dev.sunda.internal.threads;

import dev.sunda.internal.ClassFiles;
import dev.sunda.internal.launch.Wrapper;
import java.lang.invoke.MethodHandles;
import java.util.function.IntConsumer;

/**
 * Runs some items on this thread, in order. The JIT inlines a body only into a loop that has called few others, and
 * only then can it hoist checks and use vectors. So a body that runs for long gets a loop of its own.
 */
public interface ItemLoop {
    ItemLoop SHARED = new Plain();

    void run(int from, int to, IntConsumer body);

    /** A loop in a new class, which the JIT profiles afresh, or the shared one if no class can be made. */
    static ItemLoop copyOf(Class<? extends ItemLoop> original) {
        byte[] classFile = ClassFiles.resource(original);
        if (classFile == null) {
            return SHARED;
        }
        try {
            MethodHandles.Lookup inItsPackage = MethodHandles.privateLookupIn(original, MethodHandles.lookup());
            Class<?> copy = inItsPackage.defineHiddenClass(classFile, true).lookupClass();
            return (ItemLoop) copy.getDeclaredConstructor().newInstance();
        } catch (ReflectiveOperationException | LinkageError | SecurityException refused) {
            return SHARED;
        }
    }

    final class Plain implements ItemLoop {
        @Override
        public void run(int from, int to, IntConsumer body) {
            if (body instanceof Wrapper wrapper) {
                wrapper.acceptAll(from, to);
                return;
            }
            for (int index = from; index < to; index++) {
                body.accept(index);
            }
        }
    }
}
