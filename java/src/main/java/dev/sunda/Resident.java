package dev.sunda;

/** A scope inside which some arrays stay on the device between launches. */
public final class Resident implements AutoCloseable {
    Resident(Object[] arrays) {}

    @Override
    public void close() {}
}
