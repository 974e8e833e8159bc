package dev.sunda.internal.resume;

import static java.lang.invoke.MethodHandleInfo.REF_invokeStatic;
import static java.lang.invoke.MethodType.methodType;

import dev.sunda.internal.Trusted;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Modifier;

/** Handles that use methods and constructors as a host's own bytecode does. */
final class Members {
    /** From this release on, the JDK calls a caller-sensitive method with access to the host's private members. */
    private static final int FIRST_WITH_NESTMATE_CALLERS = 18;

    /** A static method's class is initialised by this, so call it only when the method is about to be called. */
    static MethodHandle next(Constants names, MethodType type) throws Throwable {
        Reference reference = Reference.next(names);
        Class<?> owner = reference.owner();
        if (Boolean.parseBoolean(names.nextWord()) != owner.isInterface()) {
            Deputies.linkAsOtherSort(names.host, reference, type);
        }
        if (owner == MethodHandles.class && reference.name().equals("lookup")) {
            return MethodHandles.constant(Object.class, names.lookup);
        }
        MethodHandle call;
        if (owner == MethodHandle.class || owner == VarHandle.class) {
            // Some of their methods take whatever descriptor they are given.
            call = names.find(names.lookup, reference);
        } else {
            Resolved method = reference.resolveFor(names.host);
            if (method.isStatic()) {
                initialized(method.declarer());
            }
            call = method.isCallerSensitive() ? asHost(names, reference) : method.caller(type);
            if (Modifier.isAbstract(method.modifiers()) && !method.isCallerSensitive()) {
                call = new AbstractCall(names.host, reference, type).explaining(call);
            }
        }
        return reference.kind() == REF_invokeStatic ? call : reference.onReceiver(call);
    }

    /** What {@code new} does: it initialises the class, at once, and runs no constructor. */
    static MethodHandle allocator(Class<?> type) throws Throwable {
        if (Modifier.isAbstract(type.getModifiers())) {
            throw new InstantiationError(type.getName());
        }
        return unsafe("allocateInstance", methodType(Object.class, Class.class)).bindTo(initialized(type));
    }

    /** A method of the JDK's internal {@code Unsafe}. */
    static MethodHandle unsafe(String name, MethodType type) throws Throwable {
        Class<?> unsafe = Class.forName("jdk.internal.misc.Unsafe");
        Object instance = Trusted.LOOKUP.findStatic(unsafe, "getUnsafe", methodType(unsafe)).invoke();
        return Trusted.LOOKUP.bind(instance, name, type);
    }

    static Class<?> initialized(Class<?> type) throws IllegalAccessException {
        return Trusted.LOOKUP.in(type).ensureInitialized(type);
    }

    /** For one of the JDK's methods that ask who called them. */
    private static MethodHandle asHost(Constants names, Reference method) throws Throwable {
        return checksItsCallersAccess(method.owner(), method.name())
                        && Runtime.version().feature() < FIRST_WITH_NESTMATE_CALLERS
                ? Deputies.calling(names.host, names.find(Trusted.LOOKUP, method))
                : names.find(names.lookup, method);
    }

    private static boolean checksItsCallersAccess(Class<?> owner, String name) {
        return owner.getPackageName().equals("java.lang.reflect")
                || (owner == Class.class && name.equals("newInstance"))
                || (owner.getPackageName().equals("java.util.concurrent.atomic") && name.equals("newUpdater"));
    }

    private Members() {}
}
