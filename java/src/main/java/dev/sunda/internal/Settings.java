package dev.sunda.internal;

import java.util.Locale;

/**
 * The system properties that steer one launch.
 *
 * @param card the N of {@code ptx:N}, and otherwise 0
 * @param dumpDirectory where a new kernel's text is written, or null
 * @param isAuto whether the user has left the choice of device to Sunda. If such settings are given to a device, it may
 *     refuse a body without a word, and the CPU takes what a GPU cannot
 */
record Settings(DeviceKind device, int card, boolean strict, String dumpDirectory, boolean isAuto) {
    private record Parsed(String device, String strict, String dump, Settings settings) {}

    /** Threads may race for it, since its fields are final. */
    private static Parsed latest = new Parsed(null, null, null, null);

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
        Parsed known = latest;
        if (!device.equals(known.device) || !strict.equals(known.strict) || !dump.equals(known.dump)) {
            latest = known = new Parsed(device, strict, dump, parse(device, strict, dump));
        }
        return known.settings;
    }

    /** For a launch that {@code auto} sends this way. */
    Settings on(Route route) {
        return new Settings(route.device, 0, strict, dumpDirectory, route.isGpu());
    }

    /** For a device that may refuse without a word. */
    Settings optional(DeviceKind kind) {
        return new Settings(kind, 0, strict, dumpDirectory, true);
    }

    Settings lenient() {
        return new Settings(device, card, false, dumpDirectory, isAuto);
    }

    /** The driver that a property names, or null for the system's. */
    static String library(String property) {
        String path = System.getProperty(property, "").strip();
        return path.isEmpty() ? null : path;
    }

    static Settings parse(String device, String strict, String dump) {
        DeviceKind kind = parseDevice(device, "sunda.device");
        int colon = device.indexOf(':');
        int card = colon < 0 ? 0 : Integer.parseInt(device.substring(colon + 1).strip());
        boolean isAuto = device.isBlank() || normalize(device).equals("auto");
        return new Settings(kind, card, parseStrict(strict), dump.isBlank() ? null : dump.strip(), isAuto);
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
