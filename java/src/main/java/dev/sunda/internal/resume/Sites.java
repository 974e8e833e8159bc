package dev.sunda.internal.resume;

import static java.lang.invoke.MethodType.methodType;

import dev.sunda.internal.Trusted;
import java.lang.invoke.CallSite;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.reflect.Array;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;

/** A call site of a continuation, which does what an instruction of the original does. */
public final class Sites {
    private final Class<?> continuation;
    private final String operation;
    private final List<String> words;
    private final MutableCallSite site;
    private final AtomicReference<Error> unthrown = new AtomicReference<>();

    private Sites(Class<?> continuation, String operation, MethodType type, List<String> words) {
        this.continuation = continuation;
        this.operation = operation;
        this.words = words;
        this.site = new MutableCallSite(type);
    }

    /** The bootstrap method. In the type, each reference is an {@code Object} and each narrow integer an int. */
    public static CallSite link(MethodHandles.Lookup caller, String operation, MethodType type, String... words)
            throws Throwable {
        Sites linked = new Sites(caller.lookupClass(), operation, type, List.of(words));
        try {
            linked.resolve();
        } catch (Error failure) {
            // The JVM would repeat a bootstrap method's error, but a class that failed to initialise gives two kinds.
            linked.unthrown.set(failure);
            MethodHandle retry = MethodHandles.lookup().bind(linked, "retry", methodType(MethodHandle.class));
            MethodHandle target = MethodHandles.foldArguments(MethodHandles.exactInvoker(type), retry);
            if (operation.equals("cast") || operation.equals("instanceof")) {
                // They need no class for a null.
                MethodHandle isNull = MethodHandles.lookup()
                        .findStatic(Objects.class, "isNull", methodType(boolean.class, Object.class));
                target = MethodHandles.guardWithTest(isNull, MethodHandles.empty(type), target);
            }
            linked.site.setTarget(target);
        }
        return linked.site;
    }

    private MethodHandle retry() throws Throwable {
        try {
            Error first = unthrown.getAndSet(null);
            if (first != null) {
                throw first;
            }
            return resolve();
        } catch (Error failure) {
            throw Traces.withoutLinking(failure);
        }
    }

    private MethodHandle resolve() throws Throwable {
        if (!operation.equals("leave") && !operation.equals("length")) {
            // Any other may run a method, a static initialiser or a class loader.
            Walkers.watch();
        }
        Constants names = new Constants(Continuations.hostOf(continuation), words);
        MethodType type = site.type();
        MethodHandle target = switch (operation) {
            case "field" -> Fields.next(names, type);
            case "method" -> Members.next(names, type);
            case "dynamic" -> ((CallSite) names.nextDynamic()).dynamicInvoker();
            case "constant" -> MethodHandles.constant(Object.class, names.nextConstant());
            case "class" -> MethodHandles.constant(Object.class, names.nextClass());
            case "new" -> Members.allocator(names.nextClass());
            case "instanceof" -> Trusted.LOOKUP.bind(
                    names.nextClass(), "isInstance", methodType(boolean.class, Object.class));
            case "cast" -> own("cast", Object.class, Class.class, Object.class).bindTo(names.nextClass());
            case "length" -> own("length", int.class, Object.class);
            case "newArray" -> own("newArray", Object.class, Class.class, int[].class)
                    .bindTo(names.nextClass())
                    .asCollector(int[].class, type.parameterCount());
            case "leave" -> Traces.mender(continuation, names.nextWord(), names.host, names.nextWord());
            default -> throw new IllegalArgumentException(operation);
        };
        site.setTarget(MethodHandles.explicitCastArguments(target.asFixedArity(), type));
        return site.getTarget();
    }

    private static MethodHandle own(String name, Class<?> result, Class<?>... parameters)
            throws ReflectiveOperationException {
        return MethodHandles.lookup().findStatic(Sites.class, name, methodType(result, parameters));
    }

    private static int length(Object array) {
        if (array == null) {
            throw Traces.withoutLinking(new NullPointerException("Cannot read the length of an array that is null"));
        }
        return Array.getLength(array);
    }

    private static Object newArray(Class<?> type, int[] lengths) {
        Class<?> element = type;
        for (int length : lengths) {
            if (length < 0) {
                throw Traces.withoutLinking(new NegativeArraySizeException(Integer.toString(length)));
            }
            element = element.getComponentType();
        }
        return lengths.length == 1 ? Array.newInstance(element, lengths[0]) : Array.newInstance(element, lengths);
    }

    private static Object cast(Class<?> wanted, Object value) {
        if (value == null || wanted.isInstance(value)) {
            return value;
        }
        throw Traces.withoutLinking(new ClassCastException(failedCast(value.getClass(), wanted)));
    }

    /** HotSpot's message when {@code checkcast} fails. */
    private static String failedCast(Class<?> actual, Class<?> wanted) {
        String homes = actual.getModule() == wanted.getModule()
                ? actual.getName() + " and " + wanted.getName() + " are in " + home(actual)
                : actual.getName() + " is in " + home(actual) + "; " + wanted.getName() + " is in " + home(wanted);
        return "class " + actual.getName() + " cannot be cast to class " + wanted.getName() + " (" + homes + ")";
    }

    private static String home(Class<?> type) {
        Module module = type.getModule();
        return (module.isNamed() ? "module " + module.getName() : "unnamed module")
                + " of loader " + describe(type.getClassLoader());
    }

    private static String describe(ClassLoader loader) {
        if (loader == null) {
            return "'bootstrap'";
        }
        String name = loader.getName() == null ? loader.getClass().getName() : "'" + loader.getName() + "'";
        boolean isBuiltIn = loader.getClass().getName().startsWith("jdk.internal.loader.ClassLoaders");
        return isBuiltIn ? name : name + " @" + Integer.toHexString(System.identityHashCode(loader));
    }
}
