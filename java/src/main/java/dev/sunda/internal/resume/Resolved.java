package dev.sunda.internal.resume;

import static java.lang.invoke.MethodHandleInfo.REF_invokeInterface;
import static java.lang.invoke.MethodHandleInfo.REF_invokeStatic;
import static java.lang.invoke.MethodHandleInfo.REF_invokeVirtual;
import static java.lang.invoke.MethodHandleInfo.REF_putStatic;
import static java.lang.invoke.MethodType.methodType;

import dev.sunda.internal.Trusted;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;

/**
 * A field or method that the JVM's own linker has resolved. Unlike a {@code Lookup}, and like an instruction, that
 * loads none of the classes in the member's descriptor.
 *
 * @param member the JDK's {@code MemberName}
 */
record Resolved(Member member) {
    private static final Class<?> NAME = internal("MemberName"), NATIVES = internal("MethodHandleNatives");

    /** The JDK's mode for a lookup that checks nothing itself. */
    private static final int TRUSTED = -1;

    /** For a method, this throws what an instruction of {@code host} would. The JVM checks no access to a field. */
    static Resolved of(Class<?> host, int kind, Class<?> owner, String name, String descriptor) throws Throwable {
        Object anyType = kind <= REF_putStatic ? Object.class : methodType(void.class);
        MethodType constructor = methodType(void.class, Class.class, String.class, anyType.getClass(), byte.class);
        Object wanted = Trusted.LOOKUP.findConstructor(NAME, constructor).invoke(owner, name, anyType, (byte) kind);
        Trusted.LOOKUP.findSetter(NAME, "type", Object.class).invoke(wanted, descriptor);
        return new Resolved((Member) Trusted.LOOKUP
                .findStatic(NATIVES, "resolve", methodType(NAME, NAME, Class.class, int.class, boolean.class))
                .invoke(wanted, host, TRUSTED, false));
    }

    Class<?> declarer() {
        return member.getDeclaringClass();
    }

    int modifiers() {
        return member.getModifiers();
    }

    boolean isStatic() {
        return Modifier.isStatic(modifiers());
    }

    boolean isCallerSensitive() throws Throwable {
        return (boolean) ask("isCallerSensitive", boolean.class);
    }

    /** Of a field, in its object. A static field's object is its class. */
    long offset() throws Throwable {
        String getter = isStatic() ? "staticFieldOffset" : "objectFieldOffset";
        return (long) Trusted.LOOKUP.findStatic(NATIVES, getter, methodType(long.class, NAME)).invoke(member);
    }

    /**
     * Calls a method, or runs a constructor on an object that exists already. It checks neither the receiver nor the
     * arguments.
     *
     * @param type the call's, in which each reference is an {@code Object} and each narrow integer an int
     */
    MethodHandle caller(MethodType type) throws Throwable {
        int kind = (byte) ask("getReferenceKind", byte.class);
        String linker = switch (kind) {
            case REF_invokeStatic -> "linkToStatic";
            case REF_invokeVirtual -> "linkToVirtual";
            case REF_invokeInterface -> "linkToInterface";
            default -> "linkToSpecial";
        };
        MethodHandle call = Trusted.LOOKUP.findStatic(MethodHandle.class, linker, type.appendParameterTypes(NAME));
        return MethodHandles.insertArguments(call, type.parameterCount(), member);
    }

    private Object ask(String getter, Class<?> result) throws Throwable {
        return Trusted.LOOKUP.findVirtual(NAME, getter, methodType(result)).invoke(member);
    }

    private static Class<?> internal(String name) {
        return Class.forName(Object.class.getModule(), "java.lang.invoke.".concat(name));
    }
}
