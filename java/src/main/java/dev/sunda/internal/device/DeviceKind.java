package dev.sunda.internal.device;

import java.util.Arrays;
import java.util.Locale;

/** The kinds of device that a launch can run on. */
public enum DeviceKind {
    CPU,
    PTX,
    HSAIL,
    JVM;

    /** Returns the kind with this name, in any letter case, or throws with the valid names. */
    public static DeviceKind named(String name) {
        for (DeviceKind kind : values()) {
            if (name.equalsIgnoreCase(kind.name())) {
                return kind;
            }
        }
        throw new IllegalArgumentException(
                "unknown kind of device \"" + name + "\"; the valid ones are " + Arrays.toString(values()));
    }

    /** Returns the name as users write it. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
