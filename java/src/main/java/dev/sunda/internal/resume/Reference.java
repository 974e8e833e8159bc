package dev.sunda.internal.resume;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/**
 * A field or method, as an instruction names it.
 *
 * @param kind which instruction that is, as a reference kind of {@link java.lang.invoke.MethodHandleInfo}
 */
record Reference(int kind, Class<?> owner, String name, String descriptor) {
    static Reference next(Constants names) {
        return new Reference(names.nextInt(), names.nextClass(), names.nextWord(), names.nextWord());
    }

    Resolved resolveFor(Class<?> host) throws Throwable {
        return Resolved.of(host, kind, owner, name, descriptor);
    }

    /** Gives a handle the instruction's checks of its first argument. */
    MethodHandle onReceiver(MethodHandle member) throws ReflectiveOperationException {
        MethodHandle check = MethodHandles.lookup().bind(this, "checked", methodType(Object.class, Object.class));
        return MethodHandles.filterArguments(
                member.asFixedArity().asType(member.type().changeParameterType(0, Object.class)), 0, check);
    }

    private Object checked(Object receiver) {
        if (receiver == null) {
            throw Traces.withoutLinking(new NullPointerException(
                    String.join("", "Cannot use \"", owner.getName(), ".", name, "\" of a reference that is null")));
        }
        // The verifier has seen to it that a receiver is of its class, but lets any object pass for an interface.
        if (owner.isInterface() && !owner.isInstance(receiver)) {
            throw Traces.withoutLinking(new IncompatibleClassChangeError(String.join(" ", "Class",
                    receiver.getClass().getName(), "does not implement the requested interface", owner.getName())));
        }
        return receiver;
    }
}
