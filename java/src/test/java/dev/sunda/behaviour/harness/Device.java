package dev.sunda.behaviour.harness;

import dev.sunda.Sunda;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;

/** A value of {@code sunda.device} that the suite runs on. */
public record Device(String name) {
    public static final Device JVM = new Device("jvm");

    /** The devices that the property {@code sunda.test.devices} names, separated by commas. */
    public static List<Device> underTest() {
        return Arrays.stream(System.getProperty("sunda.test.devices", "cpu,jvm").split(","))
                .map(name -> new Device(name.strip()))
                .toList();
    }

    /** Whether the device runs kernels, rather than the lambda's own bytecode. */
    public boolean compiles() {
        return !equals(JVM);
    }

    /**
     * Whether a case of billions of instructions must be cut down, because a simulator would run them. With
     * {@code -Dsunda.test.patient} nothing is cut.
     */
    public boolean isTooSlowForHeavyCases() {
        String driver = name.equals("hsail") ? "okra" : name.startsWith("ptx") ? "cuda" : "none";
        String simulator = System.getProperty("sunda.test." + driver + ".simulator", "");
        return simulator.equals(System.getProperty("sunda." + driver + ".library"))
                && System.getProperty("sunda.test.patient") == null;
    }

    /** Launches in strict mode. */
    public void forEach(int items, IntConsumer body) {
        select(true, () -> Sunda.forEach(items, body));
    }

    /** Sends the launches of every thread to this device while {@code launches} runs. */
    public void select(boolean strict, Runnable launches) {
        withProperty("sunda.device", name, () -> withProperty("sunda.strict", String.valueOf(strict), launches));
    }

    public static void withProperty(String key, String value, Runnable action) {
        String previous = System.setProperty(key, value);
        try {
            action.run();
        } finally {
            if (previous == null) System.clearProperty(key);
            else System.setProperty(key, previous);
        }
    }

    @Override
    public String toString() {
        return name;
    }
}
