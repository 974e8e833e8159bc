package dev.sunda.internal.launch;

import dev.sunda.internal.Native;
import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.device.GpuDriver;
import dev.sunda.internal.device.JobScope;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What steers all the launches of one job: the system properties, and what {@code auto} adds to them.
 *
 * @param gpuIndex the N of {@code ptx:N}, and otherwise 0
 * @param dumpDirectory where a new kernel's text is written, or null
 * @param bits the job's part of a mode in {@link Native}'s form, which only this class and {@link Mode} decode
 * @param deadline the {@code System.nanoTime} after which a device must leave the items to the JVM, if it is a trial
 * @param jobScope settings that are derived from these have none
 */
public record Settings(
        DeviceKind kind, int gpuIndex, String dumpDirectory, int bits, OptionalLong deadline, JobScope jobScope) {
    private record Parsed(String device, String strict, String dump, String math, String objects, Settings settings) {}

    /** Threads may race for it, since its fields are final. */
    private static Parsed latest = new Parsed(null, null, null, null, null, null);

    public Settings(DeviceKind kind, int gpuIndex, String dumpDirectory, int bits, OptionalLong deadline) {
        this(kind, gpuIndex, dumpDirectory, bits, deadline, JobScope.NONE);
    }

    /** Reads the properties afresh, so that a program may change them between launches. */
    public static Settings current() {
        return withDevice(ThreadPlacement.deviceOr(System.getProperty("sunda.device", "")));
    }

    /** The same, whatever this thread's {@link ThreadPlacement} is. */
    public static Settings ofProcess() {
        return withDevice(System.getProperty("sunda.device", ""));
    }

    private static Settings withDevice(String device) {
        String strict = System.getProperty("sunda.strict", "false");
        String dump = System.getProperty("sunda.dump", "");
        String math = System.getProperty("sunda.math", "");
        String objects = System.getProperty("sunda.objects", "");
        Parsed known = latest;
        if (!device.equals(known.device) || !strict.equals(known.strict) || !dump.equals(known.dump)
                || !math.equals(known.math) || !objects.equals(known.objects)) {
            Settings settings = parse(device, strict, dump, math).withObjects(objects);
            latest = known = new Parsed(device, strict, dump, math, objects, settings);
        }
        return known.settings;
    }

    public boolean strict() {
        return (bits & Native.STRICT) != 0;
    }

    /** Whether the user has left the choice of device to Sunda, whichever device {@code auto} has now picked. */
    public boolean isAuto() {
        return (bits & Native.AUTO) != 0;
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

    /** The device as {@link Native} names it. */
    public int nativeId() {
        return kind.isGpu() ? kind.driver().nativeId(gpuIndex) : Native.NO_CARD;
    }

    /** For a launch that {@code auto} sends to a device. */
    public Settings on(DeviceKind device) {
        int changed = device.isGpu() ? bits | Native.OPTIONAL : bits & ~Native.OPTIONAL;
        return new Settings(device, 0, dumpDirectory, changed, deadline);
    }

    /** For launches that leave arrays on the device for each other. */
    public Settings in(JobScope scope) {
        return scope == jobScope ? this : new Settings(kind, gpuIndex, dumpDirectory, bits, deadline, scope);
    }

    /** For a device that may refuse without a word. */
    public Settings optional(DeviceKind device) {
        return new Settings(device, 0, dumpDirectory, bits | Native.OPTIONAL, deadline);
    }

    /** For the agent, under which strict mode makes no stream throw. */
    public Settings forStream() {
        return new Settings(kind, gpuIndex, dumpDirectory, bits & ~Native.STRICT | Native.STREAM, deadline);
    }

    /** See {@link Native#LEAVES_ITEMS}. */
    public Settings leavingItems() {
        return new Settings(kind, gpuIndex, dumpDirectory, bits | Native.LEAVES_ITEMS, deadline);
    }

    /** For a compilation that is worth its cost only if the kernel has lanes. */
    public Settings onlyWithLanes() {
        return new Settings(kind, gpuIndex, dumpDirectory, bits | Native.ONLY_LANES, deadline);
    }

    /**
     * @param mayCompile whether a launch may wait for a missing kernel, or must leave its items to the JVM
     * @param cpuLeads whether what a GPU has left at its deadline goes to the CPU, and not to the JVM
     */
    public Settings forAuto(boolean mayCompile, boolean cpuLeads) {
        int moreBits = (mayCompile ? 0 : Native.HURRIED) | (cpuLeads ? Native.CPU_LEADS : 0);
        return new Settings(kind, gpuIndex, dumpDirectory, bits | moreBits, deadline);
    }

    /** For a trial that may take so long from now on. */
    public Settings within(long nanos) {
        return new Settings(kind, gpuIndex, dumpDirectory, bits, OptionalLong.of(System.nanoTime() + nanos));
    }

    /** For the job of a trial that has run out of time. Empty if it is the JVM that leads. */
    public Optional<Settings> forLeader() {
        return Optional.of(new Settings(kind, gpuIndex, dumpDirectory, bits, OptionalLong.empty()).on(DeviceKind.CPU))
                .filter(cpu -> (bits & Native.CPU_LEADS) != 0);
    }

    /** For compiling in the background what a launch has found missing. The next launch logs any refusal. */
    Settings forBackground() {
        int changed = bits & ~Native.HURRIED | Native.OPTIONAL;
        return new Settings(kind, gpuIndex, dumpDirectory, changed, OptionalLong.empty());
    }

    /** The driver that a property names, or null for the system's. */
    public static String library(String property) {
        String path = System.getProperty(property, "").strip();
        return path.isEmpty() ? null : path;
    }

    public static Settings parse(String device, String strict, String dump, String math) {
        DeviceKind kind = parseDevice(device, "sunda.device");
        int colon = device.indexOf(':');
        int gpuIndex = colon < 0 ? 0 : Integer.parseInt(device.substring(colon + 1).strip());
        boolean isAuto = device.isBlank() || normalize(device).equals("auto");
        int bits = (parseStrict(strict) ? Native.STRICT : 0) | (isAuto ? Native.AUTO : 0)
                | (isPortable(math, isAuto) ? Native.PORTABLE_MATH : 0);
        return new Settings(kind, gpuIndex, dump.isBlank() ? null : dump.strip(), bits, OptionalLong.empty());
    }

    Settings withObjects(String objects) {
        return switch (normalize(objects)) {
            case "", "auto" -> this;
            case "copy" -> new Settings(kind, gpuIndex, dumpDirectory, bits | Native.COPY_OBJECTS, deadline);
            default -> throw invalid("sunda.objects", objects, "auto, copy");
        };
    }

    private static boolean isPortable(String math, boolean isAuto) {
        return switch (normalize(math)) {
            case "" -> !isAuto;
            case "jvm" -> false;
            case "portable" -> true;
            default -> throw invalid("sunda.math", math, "jvm, portable");
        };
    }

    /** @param role what a message calls the value */
    static DeviceKind parseDevice(String value, String role) {
        String name = normalize(value);
        if (name.isEmpty() || name.equals("auto")) {
            return DeviceKind.CPU;
        }
        boolean hasIndex = name.contains(":") && name.matches("[^:]*:[0-9]{1,9}");
        String stem = hasIndex ? name.substring(0, name.indexOf(':')) : name;
        for (DeviceKind kind : DeviceKind.values()) {
            if (stem.equals(kind.toString()) && (!hasIndex || kind.has(GpuDriver.INDEXED))) {
                return kind;
            }
        }
        String names = Stream.of(DeviceKind.values())
                .map(kind -> kind.has(GpuDriver.INDEXED) ? kind + ", " + kind + ":N" : kind.toString())
                .collect(Collectors.joining(", ", "auto, ", ""));
        throw invalid(role, value, names);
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
