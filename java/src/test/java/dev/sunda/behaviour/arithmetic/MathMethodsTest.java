package dev.sunda.behaviour.arithmetic;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Javac;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.behaviour.harness.Primitive;
import dev.sunda.internal.math.DeviceMath;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/** The JDK's numeric methods, found by reflection so that those of the running JDK are all called. */
@Tag("behaviour")
@Tag("every-device")
class MathMethodsTest {
    /** The JDK only bounds their error, so a device that compiles is held to the bits of {@code DeviceMath}. */
    private static final Set<String> INEXACT = Set.of("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "exp",
            "expm1", "log", "log10", "log1p", "pow", "sinh", "cosh", "tanh", "cbrt", "hypot");

    private static final int SAMPLES = 1500, LAUNCHES_PER_KIND = 12, FEW_ITEMS = 37;

    /** {@link MathUsageTest} has {@code random}, the one method whose result cannot be compared. */
    @TestFactory
    Stream<DynamicTest> everyMethodOfMath() {
        List<Method> methods = staticMethods(Math.class).filter(method -> !method.getName().equals("random")).toList();
        assertTrue(methods.stream().map(Method::getName).toList().containsAll(INEXACT));
        return testsOf(methods);
    }

    @TestFactory
    Stream<DynamicTest> helpersOfTheBoxedTypes() {
        return testsOf(Stream.of(Integer.class, Long.class, Float.class, Double.class)
                .flatMap(MathMethodsTest::staticMethods)
                .filter(method -> method.getReturnType().isPrimitive())
                .filter(method -> Arrays.stream(method.getParameterTypes()).allMatch(Class::isPrimitive))
                .toList());
    }

    private static Stream<Method> staticMethods(Class<?> owner) {
        return Arrays.stream(owner.getMethods())
                .filter(method -> Modifier.isStatic(method.getModifiers()))
                .sorted(Comparator.comparing(Method::toString));
    }

    private static Stream<DynamicTest> testsOf(List<Method> methods) {
        List<Caller> callers = methods.stream().map(Caller::new).toList();
        MemoryLoader loader = Javac.compile(callers.stream().collect(Collectors.toMap(Caller::name, Caller::source)));
        return callers.stream().flatMap(caller ->
                CaseSuite.onEveryDevice(caller.name(), device -> caller.check(device, loader.load(caller.name()))));
    }

    /** Each item calls the method on its own arguments, and on those of item 0, which are the same in every lane. */
    private record Caller(Method method) {
        List<Primitive> parameters() {
            return Arrays.stream(method.getParameterTypes()).map(Primitive::of).toList();
        }

        String eachParameter(String separator, IntFunction<String> text) {
            return IntStream.range(0, method.getParameterCount()).mapToObj(text).collect(Collectors.joining(separator));
        }

        String name() {
            return "%s_%s_%s".formatted(method.getDeclaringClass().getSimpleName(), method.getName(),
                    eachParameter("_", k -> parameters().get(k).toString()));
        }

        String source() {
            String jdk = method.getDeclaringClass().getName();
            String device = INEXACT.contains(method.getName()) ? factory("device", DeviceMath.class.getName()) : "";
            return "import %s; class %s {\n%s%s}".formatted(Case.class.getName(), name(), factory("jdk", jdk), device);
        }

        private String factory(String name, String owner) {
            return """
                    static Case %1$s(%2$s) {
                        %3$s[] varying = new %3$s[a0.length], uniform = varying.clone();
                        return Case.of(a0.length, i -> {
                            uniform[i] = %4$s(%5$s);
                            varying[i] = %4$s(%6$s);
                        }, varying, uniform);
                    }
                    """.formatted(name, eachParameter(", ", k -> parameters().get(k) + "[] a" + k),
                    method.getReturnType(), owner + "." + method.getName(),
                    eachParameter(", ", k -> "a" + k + "[0]"), eachParameter(", ", k -> "a" + k + "[i]"));
        }

        void check(Device device, Class<?> compiled) {
            Map<Boolean, List<Object[]>> byThrowing =
                    arguments().stream().collect(Collectors.partitioningBy(this::throwsOn));
            List<Object[]> valid = byThrowing.get(false);
            assertFalse(valid.isEmpty());
            launch(device, compiled, valid, false);
            for (Object[] first : spread(valid)) launch(device, compiled, with(valid, 0, first), false);
            for (Object[] bad : spread(byThrowing.get(true))) launch(device, compiled, with(valid, 21, bad), true);
        }

        /** Every combination of edge values (of the worst few, for three parameters), then samples. */
        private List<Object[]> arguments() {
            List<Primitive> types = parameters();
            int[] radices = types.stream().mapToInt(type -> types.size() > 2 ? 12 : type.edges().size()).toArray();
            List<Object[]> all = new ArrayList<>();
            for (int k = Arrays.stream(radices).reduce(1, Math::multiplyExact) - 1; k >= 0; k--) {
                Object[] arguments = new Object[types.size()];
                for (int p = 0, digits = k; p < arguments.length; digits /= radices[p++]) {
                    arguments[p] = types.get(p).edge(digits % radices[p]);
                }
                all.add(arguments);
            }
            Random random = new Random(1);
            for (int k = 0; k < SAMPLES; k++) all.add(types.stream().map(type -> type.sample(random)).toArray());
            return all;
        }

        private boolean throwsOn(Object[] arguments) {
            try {
                method.invoke(null, arguments);
                return false;
            } catch (InvocationTargetException e) {
                return true;
            } catch (IllegalAccessException e) {
                throw new IllegalStateException(e);
            }
        }

        private static List<Object[]> spread(List<Object[]> all) {
            int count = Math.min(all.size(), LAUNCHES_PER_KIND);
            return IntStream.range(0, count).mapToObj(k -> all.get(k * all.size() / count)).toList();
        }

        private static List<Object[]> with(List<Object[]> valid, int item, Object[] arguments) {
            List<Object[]> few = new ArrayList<>(valid.subList(0, FEW_ITEMS));
            few.set(item, arguments);
            return few;
        }

        private void launch(Device device, Class<?> compiled, List<Object[]> items, boolean throwing) {
            Object[] columns = parameters().stream().map(type -> type.newArray(items.size())).toArray();
            for (int i = 0; i < items.size(); i++) {
                for (int p = 0; p < columns.length; p++) Array.set(columns[p], i, items.get(i)[p]);
            }
            String reference = device.compiles() && INEXACT.contains(method.getName()) ? "device" : "jdk";
            Oracle.check(device,
                    () -> CaseSuite.call(Case.class, compiled, reference, columns).throwingIf(throwing),
                    () -> CaseSuite.call(Case.class, compiled, "jdk", columns));
        }
    }
}
