package dev.sunda.internal;

import java.util.Locale;
import java.util.regex.Pattern;

/**
 * The system properties that steer one launch.
 *
 * @param card the N of {@code ptx:N}, and otherwise 0
 * @param dumpDirectory where a new kernel's text is written, or null
 */
record Settings(DeviceKind device, int card, boolean strict, String dumpDirectory) {
    private static final Pattern NUMBERED_PTX = Pattern.compile("ptx:[0-9]{1,9}");

    /** Reads the properties afresh, so that a program may change them between launches. */
    static Settings current() {
        return parse(
                System.getProperty("sunda.device", ""),
                System.getProperty("sunda.strict", "false"),
                System.getProperty("sunda.dump", ""));
    }

    /** The driver that a property names, or null for the system's. */
    static String library(String property) {
        String path = System.getProperty(property, "").strip();
        return path.isEmpty() ? null : path;
    }

    static Settings parse(String device, String strict, String dump) {
        DeviceKind kind = parseDevice(device);
        int colon = device.indexOf(':');
        int card = colon < 0 ? 0 : Integer.parseInt(device.substring(colon + 1).strip());
        return new Settings(kind, card, parseStrict(strict), dump.isBlank() ? null : dump.strip());
    }

    private static DeviceKind parseDevice(String value) {
        String name = normalize(value);
        return switch (name) {
            case "", "auto", "cpu" -> DeviceKind.CPU;
            case "ptx" -> DeviceKind.PTX;
            case "hsail" -> DeviceKind.HSAIL;
            case "jvm" -> DeviceKind.JVM;
            default -> {
                if (!NUMBERED_PTX.matcher(name).matches()) {
                    throw invalid("sunda.device", value, "auto, cpu, ptx, ptx:N, hsail, jvm");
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
