package dev.sunda.behaviour.classes;

import dev.sunda.Sunda;
import java.util.function.Supplier;

/** A program that loads the class in the property {@code plugIn} only in an item that has been resumed. */
final class PlugInHost {
    static final class Asker implements Supplier<Object> {
        @Override
        public Object get() {
            return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).getCallerClass();
        }
    }

    static final class Knower implements Supplier<Object> {
        @Override
        public Object get() {
            return PlugInHost.class;
        }
    }

    private static synchronized Supplier<?> plugIn(String name) {
        try {
            return (Supplier<?>) Class.forName(name).getDeclaredConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] arguments) {
        int[] out = new int[100];
        String name = System.getProperty("plugIn");
        Sunda.forEach(out.length, i -> {
            out[i]++;
            if (i == 41) out[i] += plugIn(name).get() == PlugInHost.class ? 1 : 2;
        });
        System.out.println("result=" + out[41]);
        System.out.println("handedBack=" + Sunda.statistics().itemsHandedBack());
    }

    private PlugInHost() {}
}
