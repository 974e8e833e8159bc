package dev.sunda.internal.report;

import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.launch.Job;
import dev.sunda.internal.launch.Wrapper;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.stream.Collectors;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.Timespan;

/**
 * Flight Recorder's events. Nothing may touch this class unless {@link Flight} has found a recorder. The native library
 * finds {@link #compiled}, {@link #copied} and {@link #handedBack} by name and descriptor.
 */
public final class Events {
    private static final String CATEGORY = "Sunda";

    /** The devices that this thread's innermost job has used. */
    private static final ThreadLocal<Set<DeviceKind>> DEVICES = new ThreadLocal<>();

    @Name("dev.sunda.Launch")
    @Label("Launch")
    @Category(CATEGORY)
    static final class Launch extends Event {
        @Label("Lambda")
        String lambda;

        @Label("Device")
        @Description("Several are in the order in which the launch came to them")
        String device;

        @Label("Items")
        int items;

        @Label("Threw")
        boolean threw;
    }

    @Name("dev.sunda.Compile")
    @Label("Compilation")
    @Category(CATEGORY)
    static final class Compile extends Event {
        @Label("Lambda")
        String lambda;

        @Label("Target")
        @Description("The device and the variant of the kernel")
        String target;

        @Label("Compile Time")
        @Timespan
        long compileTime;

        @Label("Failure")
        String failure;
    }

    @Name("dev.sunda.Copy")
    @Label("Copy")
    @Category(CATEGORY)
    static final class Copy extends Event {
        @Label("Direction")
        String direction;

        @Label("Size")
        @DataAmount
        long bytes;
    }

    @Name("dev.sunda.HandBack")
    @Label("Item Handed Back")
    @Category(CATEGORY)
    static final class HandBack extends Event {
        @Label("Lambda")
        String lambda;

        @Label("Item")
        int item;

        @Label("Cause")
        String cause;

        @Label("Place")
        @Description("The Java lines, innermost first")
        String place;

        @Label("Threw")
        boolean threw;
    }

    static boolean isAnyEnabled() {
        return new Launch().isEnabled() || new Compile().isEnabled() || new Copy().isEnabled()
                || new HandBack().isEnabled();
    }

    public static void record(Job job, Runnable run) {
        Set<DeviceKind> outer = DEVICES.get(), devices = new LinkedHashSet<>();
        Launch event = new Launch();
        event.threw = true;
        event.begin();
        try {
            DEVICES.set(devices);
            run.run();
            event.threw = false;
        } finally {
            DEVICES.set(outer);
            event.end();
            if (event.shouldCommit()) {
                event.lambda = Wrapper.nameOf(job.body());
                event.device = devices.isEmpty()
                        ? DeviceKind.JVM.toString()
                        : devices.stream().map(DeviceKind::toString).collect(Collectors.joining(", "));
                event.items = job.items();
                event.commit();
            }
        }
    }

    static void ranOn(DeviceKind device) {
        Set<DeviceKind> devices = DEVICES.get();
        if (devices != null) {
            devices.add(device);
        }
    }

    static void compiled(String lambda, String target, long nanos, String failure) {
        Compile event = new Compile();
        event.lambda = lambda;
        event.target = target;
        event.compileTime = nanos;
        event.failure = failure;
        event.commit();
    }

    static void copied(String direction, long bytes) {
        Copy event = new Copy();
        event.direction = direction;
        event.bytes = bytes;
        event.commit();
    }

    static void handedBack(String lambda, int item, String cause, String place, boolean threw) {
        HandBack event = new HandBack();
        event.lambda = lambda;
        event.item = item;
        event.cause = cause;
        event.place = place;
        event.threw = threw;
        event.commit();
    }

    private Events() {}
}
