package dev.sunda.hsail;

import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Short ways to a kernel. */
final class Kernels {
    static Method method(Class<?> owner, String name) {
        return Arrays.stream(owner.getDeclaredMethods())
                .filter(method -> method.getName().equals(name))
                .findAny()
                .orElseThrow();
    }

    static InstalledKernel install(Class<?> owner, String name) {
        return HsailBackend.instance().installKernel(method(owner, name));
    }

    /** Loads a module of one kernel, which messages call {@code name}. */
    static InstalledKernel assemble(String name, String parameters, String body) {
        String text = "module &m:1:0:$full:$large:$default;\nprog kernel &run(%s) {\n%sret;\n};\n";
        byte[] bytes = text.formatted(parameters, body).getBytes(StandardCharsets.US_ASCII);
        return HsailBackend.instance().installKernel(HsailBackend.generateKernel(bytes, name));
    }

    private Kernels() {}
}
