package dev.sunda;

import dev.sunda.internal.device.Devices;
import java.util.Optional;

/**
 * A place where lambdas can run, or could if it were present. {@link Sunda#devices} lists them.
 *
 * <pre>{@code
 * for (Device device : Sunda.devices()) {
 *     System.out.println(device.id() + ": " + device.absence().orElse(device.name()));
 * }
 * }</pre>
 */
public final class Device {
    private final Devices.Description description;

    Device(Devices.Description description) {
        this.description = description;
    }

    /**
     * Tells how to select the device.
     *
     * @return its value of {@code sunda.device}, such as {@code cpu} or {@code ptx:0}
     */
    public String id() {
        return description.id();
    }

    /**
     * Tells what kind of code the device runs.
     *
     * @return {@code CPU}, {@code PTX}, {@code HSAIL} or {@code JVM}
     */
    public String architecture() {
        return description.kind().name();
    }

    /**
     * Names the device for people.
     *
     * @return the processor, the card, the library or the JVM; empty if the device is absent
     */
    public String name() {
        return description.name();
    }

    /**
     * Counts the cores. Okra does not tell how many its device has, so that counts as one.
     *
     * @return the number of cores, or 0 if the device is absent
     */
    public int processors() {
        return description.processors();
    }

    /**
     * Tells how much memory the device's arrays can take: a card's own, and for the others the Java heap's limit.
     *
     * @return a number of bytes, or 0 if the device is absent
     */
    public long memoryBytes() {
        return description.memoryBytes();
    }

    /**
     * Tells whether launches can use the device.
     *
     * @return whether {@link #absence} is empty
     */
    public boolean isPresent() {
        return absence().isEmpty();
    }

    /**
     * Tells why launches cannot use the device.
     *
     * @return the reason, or nothing if it is present
     */
    public Optional<String> absence() {
        return description.absence();
    }

    /** Returns one line for people to read. Its form may change. */
    @Override
    public String toString() {
        String present = name() + ", " + processors() + " processor(s), " + (memoryBytes() >> 20) + " MiB";
        return id() + " (" + architecture() + "): " + absence().map(reason -> "absent: " + reason).orElse(present);
    }
}
