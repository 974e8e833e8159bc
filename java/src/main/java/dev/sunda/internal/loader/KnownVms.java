package dev.sunda.internal.loader;

import java.util.Locale;
import java.util.Optional;

/** Kernels rest on how HotSpot pins arrays, links members and lays out objects. On any other VM none is compiled. */
final class KnownVms {
    /** Why this VM must run lambdas itself, if it must. */
    static Optional<String> obstacle() {
        String name = System.getProperty("java.vm.name", ""), version = System.getProperty("java.vm.version", "");
        return obstacle(name, version, Integer.class);
    }

    /** @param box the class of a box, as any object that may have the method {@code isValue} */
    static Optional<String> obstacle(String name, String version, Object box) {
        boolean isHotSpot = name.contains("HotSpot") || (name.startsWith("OpenJDK") && name.endsWith(" VM"));
        if (!isHotSpot) {
            return Optional.of("the VM is \"" + name + "\", and Sunda knows only HotSpot");
        }
        if (version.toLowerCase(Locale.ROOT).contains("valhalla") || isValue(box)) {
            return Optional.of("the VM has value classes, whose flat objects Sunda cannot read");
        }
        return Optional.empty();
    }

    /** A JDK that has value classes as a preview makes its boxes values exactly when previews are enabled. */
    private static boolean isValue(Object box) {
        try {
            return (boolean) box.getClass().getMethod("isValue").invoke(box);
        } catch (NoSuchMethodException beforeValueClasses) {
            return false;
        } catch (ReflectiveOperationException unknown) {
            return true;
        }
    }

    private KnownVms() {}
}
