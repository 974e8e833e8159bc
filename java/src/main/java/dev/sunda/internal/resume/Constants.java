package dev.sunda.internal.resume;

import dev.sunda.internal.Trusted;
import java.lang.invoke.CallSite;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleInfo;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.WrongMethodTypeException;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Resolves constants and call sites as one class, the host, would. They come as words, which {@code Constant::spell}
 * writes in the native library. Failures are the errors that the JVM would throw.
 */
final class Constants {
    /** What a bootstrap method gave, or the error that each later use must throw too. */
    private record Outcome(Object value, LinkageError failure) {}

    private static final ClassValue<Map<List<String>, Outcome>> BOOTSTRAPPED = new ClassValue<>() {
        @Override
        protected Map<List<String>, Outcome> computeValue(Class<?> host) {
            return new ConcurrentHashMap<>();
        }
    };

    final Class<?> host;
    final MethodHandles.Lookup lookup;
    private final List<String> words;
    private int position;

    Constants(Class<?> host, List<String> words) {
        this.host = host;
        this.lookup = Trusted.LOOKUP.in(host);
        this.words = words;
    }

    /** For the native library: the class of the lambdas that a site makes, or null if the site cannot be linked. */
    static Class<?> lambdaClass(Class<?> host, String[] words) throws Throwable {
        try {
            MethodHandle factory = ((CallSite) new Constants(host, List.of(words)).nextDynamic()).getTarget();
            List<Object> zeros = new ArrayList<>();
            for (Class<?> type : factory.type().parameterList()) {
                zeros.add(Array.get(Array.newInstance(type, 1), 0));
            }
            return factory.invokeWithArguments(zeros).getClass();
        } catch (LinkageError leftToTheJvm) {
            return null;
        }
    }

    String nextWord() {
        return words.get(position++);
    }

    int nextInt() {
        return Integer.parseInt(nextWord());
    }

    Object nextConstant() {
        return switch (nextWord()) {
            case "Int" -> (int) Long.parseLong(nextWord());
            case "Long" -> Long.parseLong(nextWord());
            case "Float" -> Float.intBitsToFloat((int) Long.parseLong(nextWord()));
            case "Double" -> Double.longBitsToDouble(Long.parseLong(nextWord()));
            case "String" -> nextWord().intern();
            case "Class" -> nextClass();
            case "MethodType" -> methodType(nextWord());
            case "MethodHandle" -> nextHandle();
            default -> nextDynamic();
        };
    }

    Class<?> nextClass() {
        String name = nextWord(), binaryName = name.replace('/', '.');
        // No loader knows a hidden class. Its own pool spells it with a plus sign where its name has a slash.
        if (host.isHidden() && binaryName.equals(host.getName().replace('/', '+'))) {
            return host;
        }
        try {
            return accessible(Class.forName(binaryName, false, host.getClassLoader()));
        } catch (ClassNotFoundException missing) {
            throw causedBy(new NoClassDefFoundError(name), missing);
        }
    }

    private Class<?> accessible(Class<?> type) {
        if (!Trusted.isAccessible(type, host)) {
            Deputies.link(host, type);
        }
        return type;
    }

    private MethodHandle nextHandle() {
        return find(lookup, Reference.next(this));
    }

    MethodHandle find(MethodHandles.Lookup as, Reference member) {
        Class<?> owner = member.owner();
        String name = member.name(), descriptor = member.descriptor();
        try {
            return switch (member.kind()) {
                case MethodHandleInfo.REF_getField -> as.findGetter(owner, name, fieldType(descriptor));
                case MethodHandleInfo.REF_getStatic -> as.findStaticGetter(owner, name, fieldType(descriptor));
                case MethodHandleInfo.REF_putField -> as.findSetter(owner, name, fieldType(descriptor));
                case MethodHandleInfo.REF_putStatic -> as.findStaticSetter(owner, name, fieldType(descriptor));
                case MethodHandleInfo.REF_invokeStatic -> as.findStatic(owner, name, methodType(descriptor));
                case MethodHandleInfo.REF_invokeSpecial -> as.findSpecial(owner, name, methodType(descriptor), host);
                case MethodHandleInfo.REF_newInvokeSpecial -> as.findConstructor(owner, methodType(descriptor));
                default -> as.findVirtual(owner, name, methodType(descriptor));
            };
        } catch (ReflectiveOperationException failure) {
            throw failure.getCause() instanceof LinkageError fromTheJvm
                    ? fromTheJvm
                    : new IllegalAccessError(failure.getMessage());
        }
    }

    /** A {@link CallSite} if the descriptor is a method's. As on the JVM, threads may race, and one result is kept. */
    Object nextDynamic() {
        int length = nextInt();
        List<String> key = words.subList(position, position + length);
        position += length;
        Map<List<String>, Outcome> known = BOOTSTRAPPED.get(host);
        if (!known.containsKey(key)) {
            known.putIfAbsent(key, new Constants(host, key).bootstrap());
        }
        Outcome outcome = known.get(key);
        if (outcome.failure != null) {
            throw outcome.failure;
        }
        return outcome.value;
    }

    private Outcome bootstrap() {
        nextWord(); // Its identity, which only keeps it apart from its like.
        String name = nextWord(), descriptor = nextWord();
        try {
            Object type = descriptor.startsWith("(") ? methodType(descriptor) : fieldType(descriptor);
            MethodHandle method = nextHandle();
            List<Object> arguments = new ArrayList<>(List.of(lookup, name, type));
            while (position < words.size()) {
                arguments.add(nextConstant());
            }
            return new Outcome(checked(method.invokeWithArguments(arguments), type), null);
        } catch (LinkageError failure) {
            return new Outcome(null, failure);
        } catch (Error passing) {
            throw passing;
        } catch (Throwable failure) {
            return new Outcome(null, new BootstrapMethodError("bootstrap method initialization exception", failure));
        }
    }

    private static Object checked(Object result, Object type) throws Throwable {
        if (type instanceof Class<?> wanted) {
            return MethodHandles.identity(wanted).invokeWithArguments(new Object[] {result});
        }
        if (!((CallSite) result).type().equals(type)) {
            throw new WrongMethodTypeException(((CallSite) result).getTarget() + " should be of type " + type);
        }
        return result;
    }

    private MethodType methodType(String descriptor) {
        try {
            return MethodType.fromMethodDescriptorString(descriptor, host.getClassLoader());
        } catch (TypeNotPresentException missing) {
            throw causedBy(new NoClassDefFoundError(missing.typeName().replace('.', '/')), missing.getCause());
        }
    }

    private Class<?> fieldType(String descriptor) {
        return methodType("()".concat(descriptor)).returnType();
    }

    private static Error causedBy(Error error, Throwable cause) {
        error.initCause(cause);
        return error;
    }
}
