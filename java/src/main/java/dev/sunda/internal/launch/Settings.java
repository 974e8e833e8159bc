package dev.sunda.internal.launch;

import dev.sunda.internal.Native;
import dev.sunda.internal.auto.Route;
import dev.sunda.internal.device.DeviceKind;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * The system properties that steer one launch.
 *
 * @param card the N of {@code ptx:N}, and otherwise 0
 * @param dumpDirectory where a new kernel's text is written, or null
 * @param mode bits of {@link Native}'s mode
 * @param deadline the {@code System.nanoTime} after which a device must leave the items to the JVM, if it is a trial
 */
public record Settings(DeviceKind device, int card, String dumpDirectory, int mode, OptionalLong deadline) {
    private record Parsed(String device, String strict, String dump, String math, Settings settings) {}

    /** Threads may race for it, since its fields are final. */
    private static Parsed latest = new Parsed(null, null, null, null, null);

    /** Reads the properties afresh, so that a program may change them between launches. */
    public static Settings current() {
        return withDevice(ThreadPlacement.deviceOr(System.getProperty("sunda.device", "")));
    }

    /** The same, whatever this thread's {@link ThreadPlacement} is. */
    public static Settings ofProcess() {
        return withDevice(System.getProperty("sunda.device", ""));
    }

    static void checkDevice(String device) {
        parseDevice(device, "the device of a placement");
    }

    private static Settings withDevice(String device) {
        String strict = System.getProperty("sunda.strict", "false");
        String dump = System.getProperty("sunda.dump", "");
        String math = System.getProperty("sunda.math", "");
        Parsed known = latest;
        if (!device.equals(known.device) || !strict.equals(known.strict) || !dump.equals(known.dump)
                || !math.equals(known.math)) {
            latest = known = new Parsed(device, strict, dump, math, parse(device, strict, dump, math));
        }
        return known.settings;
    }

    public boolean strict() {
        return (mode & Native.STRICT) != 0;
    }

    /** Whether the user has left the choice of device to Sunda, whichever device {@code auto} has now picked. */
    public boolean isAuto() {
        return (mode & Native.AUTO) != 0;
    }

    public boolean isOverdue() {
        return nanosLeft() <= 0;
    }

    public long nanosLeft() {
        return deadline.isPresent() ? deadline.getAsLong() - System.nanoTime() : Long.MAX_VALUE;
    }

    /** Whether Sunda may run the collector to make room, as it may only where the user has asked for a device. */
    public boolean mayCollect() {
        return !isAuto() || strict();
    }

    /** For a launch that {@code auto} sends this way. */
    public Settings on(Route route) {
        int bits = route.isGpu() ? mode | Native.OPTIONAL : mode & ~Native.OPTIONAL;
        return new Settings(route.device, 0, dumpDirectory, bits, deadline);
    }

    /** For a device that may refuse without a word. */
    public Settings optional(DeviceKind kind) {
        return new Settings(kind, 0, dumpDirectory, mode | Native.OPTIONAL, deadline);
    }

    /** For the agent, under which strict mode makes no stream throw. */
    public Settings forStream() {
        return new Settings(device, card, dumpDirectory, mode & ~Native.STRICT | Native.STREAM, deadline);
    }

    public Settings with(int moreBits) {
        return new Settings(device, card, dumpDirectory, mode | moreBits, deadline);
    }

    /** For a trial that may take so long from now on. */
    public Settings within(long nanos) {
        return new Settings(device, card, dumpDirectory, mode, OptionalLong.of(System.nanoTime() + nanos));
    }

    /** For the job of a trial that has run out of time. Empty if it is the JVM that leads. */
    public Optional<Settings> forLeader() {
        return Optional.of(new Settings(device, card, dumpDirectory, mode, OptionalLong.empty()).on(Route.CPU))
                .filter(cpu -> (mode & Native.CPU_LEADS) != 0);
    }

    /** For compiling in the background what a launch has found missing. The next launch logs any refusal. */
    Settings unhurried() {
        int bits = mode & ~Native.HURRIED | Native.OPTIONAL;
        return new Settings(device, card, dumpDirectory, bits, OptionalLong.empty());
    }

    /** The driver that a property names, or null for the system's. */
    public static String library(String property) {
        String path = System.getProperty(property, "").strip();
        return path.isEmpty() ? null : path;
    }

    public static Settings parse(String device, String strict, String dump, String math) {
        DeviceKind kind = parseDevice(device, "sunda.device");
        int colon = device.indexOf(':');
        int card = colon < 0 ? 0 : Integer.parseInt(device.substring(colon + 1).strip());
        boolean isAuto = device.isBlank() || normalize(device).equals("auto");
        int mode = (parseStrict(strict) ? Native.STRICT : 0) | (isAuto ? Native.AUTO : 0)
                | (isPortable(math, isAuto) ? Native.PORTABLE_MATH : 0);
        return new Settings(kind, card, dump.isBlank() ? null : dump.strip(), mode, OptionalLong.empty());
    }

    private static boolean isPortable(String math, boolean isAuto) {
        return switch (normalize(math)) {
            case "" -> !isAuto;
            case "jvm" -> false;
            case "portable" -> true;
            default -> throw invalid("sunda.math", math, "jvm, portable");
        };
    }

    private static DeviceKind parseDevice(String value, String role) {
        String name = normalize(value);
        return switch (name) {
            case "", "auto", "cpu" -> DeviceKind.CPU;
            case "ptx" -> DeviceKind.PTX;
            case "hsail" -> DeviceKind.HSAIL;
            case "jvm" -> DeviceKind.JVM;
            default -> {
                if (!name.matches("ptx:[0-9]{1,9}")) {
                    throw invalid(role, value, "auto, cpu, ptx, ptx:N, hsail, jvm");
                }
                yield DeviceKind.PTX;
            }
        };
    }

    private static boolean parseStrict(String value) {
        return switch (normalize(value)) {
            case "true" -> true;
            case "false" -> false;
            // A bare -Dsunda.strict gives the empty string; blanks alone mean the default.
            case "" -> value.isEmpty();
            default -> throw invalid("sunda.strict", value, "true, false");
        };
    }

    private static String normalize(String value) {
        return value.strip().toLowerCase(Locale.ROOT);
    }

    private static IllegalArgumentException invalid(String property, String value, String validValues) {
        return new IllegalArgumentException(
                "unknown value \"" + value + "\" for " + property + "; the valid ones are " + validValues);
    }
}
