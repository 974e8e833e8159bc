package dev.sunda.behaviour.harness;

import dev.sunda.Sunda;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.Stream;

/**
 * A value of {@code sunda.device} that the suite runs on.
 *
 * @param isToldToCopy whether its launches have {@code -Dsunda.objects=copy}
 */
public record Device(String name, boolean isToldToCopy) {
    public static final Device JVM = new Device("jvm");

    public Device(String name) {
        this(name, false);
    }

    /** The devices that the property {@code sunda.test.devices} names, separated by commas. */
    public static List<Device> underTest() {
        return Arrays.stream(System.getProperty("sunda.test.devices", "cpu,jvm").split(","))
                .map(name -> new Device(name.strip()))
                .toList();
    }

    /** The same, with the CPU a second time to copy its objects, unless {@code sunda.objects} chooses one way. */
    public static List<Device> inEachWay() {
        boolean isChosen = System.getProperty("sunda.objects") != null;
        return underTest().stream()
                .flatMap(it -> it.name.equals("cpu") && !isChosen ? Stream.of(it, it.copying()) : Stream.of(it))
                .toList();
    }

    public Device copying() {
        return new Device(name, true);
    }

    /** Whether its kernels may use objects where they are. */
    public boolean sharesHeap() {
        return name.equals("cpu") && !isToldToCopy && !"copy".equals(System.getProperty("sunda.objects"));
    }

    /** Whether it compiles all of {@code StrictMath}, under portable maths. */
    public boolean compilesStrictMath() {
        return sharesHeap() || Runtime.version().feature() >= 21;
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

    /** Explains a launch in strict mode. */
    public String explain(IntConsumer body) {
        String[] text = new String[1];
        select(true, () -> text[0] = Sunda.explain(body));
        return text[0];
    }

    public boolean usesInPlace(IntConsumer body) {
        return explain(body).contains("\nObjects: used in place");
    }

    /** Sends the launches of every thread to this device while {@code launches} runs. */
    public void select(boolean strict, Runnable launches) {
        Runnable watched = () -> Collector.beside(launches);
        Runnable inItsWay = isToldToCopy ? () -> withProperty("sunda.objects", "copy", watched) : watched;
        withProperty("sunda.device", name, () -> withProperty("sunda.strict", String.valueOf(strict), inItsWay));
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
        return isToldToCopy ? name + " with copied objects" : name;
    }
}
