package dev.sunda.internal;

import java.util.concurrent.ThreadLocalRandom;
import java.util.random.RandomGenerator;

/** What kernels run in place of a method of {@code ThreadLocalRandom}. The compiler finds it by name and descriptor. */
final class DeviceGenerators {
    private record Stateless(ThreadLocalRandom source) implements RandomGenerator {
        @Override
        public long nextLong() {
            return source.nextLong();
        }
    }

    static {
        // An item that is handed back takes the JDK's own way, so none would initialise the classes of this one.
        nextGaussian(ThreadLocalRandom.current());
    }

    /** The inherited method keeps a spare number, under one lock for all threads. The interface's own keeps nothing. */
    static double nextGaussian(ThreadLocalRandom generator) {
        return new Stateless(generator).nextGaussian();
    }

    private DeviceGenerators() {}
}
