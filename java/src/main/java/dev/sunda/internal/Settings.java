package dev.sunda.internal;

import java.util.Locale;

/**
 * The system properties that steer one launch.
 *
 * @param card the N of {@code ptx:N}, and otherwise 0
 * @param dumpDirectory where a new kernel's text is written, or null
 * @param isAuto whether the user has left the choice of device to Sunda, whichever device {@code auto} has now picked
 * @param isMathPortable whether {@code Math.exp} and its kin give the same bits on every device, and not the JVM's
 * @param isOptional whether the device may refuse a body without a word. The CPU then takes what a GPU cannot
 * @param isStream whether the body is that of a stream which the agent has taken from the JDK
 */
record Settings(
        DeviceKind device, int card, boolean strict, String dumpDirectory, boolean isAuto, boolean isMathPortable,
        boolean isOptional, boolean isStream) {
    private record Parsed(String device, String strict, String dump, String math, Settings settings) {}

    /** Threads may race for it, since its fields are final. */
    private static Parsed latest = new Parsed(null, null, null, null, null);

    /** Reads the properties afresh, so that a program may change them between launches. */
    static Settings current() {
        return withDevice(Share.deviceOr(System.getProperty("sunda.device", "")));
    }

    /** The same, whatever this thread's {@link Share} is. */
    static Settings ofProcess() {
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

    /** For a launch that {@code auto} sends this way. */
    Settings on(Route route) {
        return new Settings(route.device, 0, strict, dumpDirectory, isAuto, isMathPortable, route.isGpu(), isStream);
    }

    /** For a device that may refuse without a word. */
    Settings optional(DeviceKind kind) {
        return new Settings(kind, 0, strict, dumpDirectory, isAuto, isMathPortable, true, isStream);
    }

    /** For the agent, under which strict mode makes no stream throw. */
    Settings forStream() {
        return new Settings(device, card, false, dumpDirectory, isAuto, isMathPortable, isOptional, true);
    }

    /** The bits of {@link Native}'s mode that decide which kernels are right for a body. */
    int rules() {
        return (isAuto ? Native.AUTO : 0) | (isStream ? Native.STREAM : 0)
                | (isMathPortable ? Native.PORTABLE_MATH : 0);
    }

    /** The driver that a property names, or null for the system's. */
    static String library(String property) {
        String path = System.getProperty(property, "").strip();
        return path.isEmpty() ? null : path;
    }

    static Settings parse(String device, String strict, String dump, String math) {
        DeviceKind kind = parseDevice(device, "sunda.device");
        int colon = device.indexOf(':');
        int card = colon < 0 ? 0 : Integer.parseInt(device.substring(colon + 1).strip());
        boolean isAuto = device.isBlank() || normalize(device).equals("auto");
        String directory = dump.isBlank() ? null : dump.strip();
        return new Settings(kind, card, parseStrict(strict), directory, isAuto, isPortable(math, isAuto), false, false);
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
