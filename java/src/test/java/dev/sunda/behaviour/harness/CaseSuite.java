package dev.sunda.behaviour.harness;

import static org.junit.jupiter.api.Assertions.assertFalse;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.opentest4j.TestAbortedException;

/**
 * Makes a test, for each device, of every static method of a subclass that returns a {@link Case} and is not private.
 * A method that takes an {@code int} gets the item count, and is run at many counts. The CPU runs each case in both
 * ways. One without objects has the same kernel for both.
 */
public abstract class CaseSuite {
    @TestFactory
    protected Stream<DynamicTest> cases() {
        return casesOf(getClass(), Device.inEachWay());
    }

    /** Runs each case once on each device. */
    public static Stream<DynamicTest> casesOf(Class<?> suite) {
        return casesOf(suite, Device.underTest());
    }

    public static Stream<DynamicTest> casesOf(Class<?> suite, List<Device> devices) {
        return factoriesOf(suite).stream().flatMap(factory -> on(devices, factory.getName(), device -> {
            if (factory.getParameterCount() == 0) Oracle.check(device, () -> (Case) invoke(factory));
            else Oracle.checkAtEveryCount(device, items -> (Case) invoke(factory, items));
        }));
    }

    public static List<Method> factoriesOf(Class<?> suite) {
        List<Method> factories = Arrays.stream(suite.getDeclaredMethods())
                .filter(method -> method.getReturnType() == Case.class && !method.isSynthetic())
                .filter(method -> !Modifier.isPrivate(method.getModifiers()))
                .sorted(Comparator.comparing(Method::getName))
                .toList();
        assertFalse(factories.isEmpty(), () -> suite + " has no cases");
        return factories;
    }

    public static Stream<DynamicTest> onEveryDevice(String name, Consumer<Device> test) {
        return on(Device.underTest(), name, test);
    }

    public static Stream<DynamicTest> inEachWay(String name, Consumer<Device> test) {
        return on(Device.inEachWay(), name, test);
    }

    /** The name goes into failures too, since Maven reports a dynamic test by its number alone. */
    public static Stream<DynamicTest> on(List<Device> devices, String name, Consumer<Device> test) {
        return devices.stream().map(device -> DynamicTest.dynamicTest(name + " on " + device, () -> {
            try {
                test.accept(device);
            } catch (TestAbortedException skipped) {
                throw skipped;
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError(name + ": " + e.getMessage(), e);
            }
        }));
    }

    /** Calls the one static method of {@code owner} that has this name. */
    public static <T> T call(Class<T> result, Class<?> owner, String name, Object... arguments) {
        for (Method method : owner.getDeclaredMethods()) {
            if (method.getName().equals(name)) return result.cast(invoke(method, arguments));
        }
        throw new IllegalArgumentException(owner + " has no method " + name);
    }

    private static Object invoke(Method method, Object... arguments) {
        try {
            method.setAccessible(true);
            return method.invoke(null, arguments);
        } catch (InvocationTargetException e) {
            throw new IllegalStateException(method + " threw " + e.getCause(), e.getCause());
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }
}
