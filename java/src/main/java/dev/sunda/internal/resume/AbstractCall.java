package dev.sunda.internal.resume;

import static java.lang.invoke.MethodHandleInfo.REF_invokeVirtual;
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Modifier;

/** A call of an abstract method. Where the receiver has no code for it, a handle's error lacks its message. */
record AbstractCall(Class<?> host, Reference method, MethodType type) {
    MethodHandle explaining(MethodHandle call) throws ReflectiveOperationException {
        MethodType handler = methodType(Object.class, AbstractMethodError.class, Object.class);
        MethodHandle explain = MethodHandles.lookup().bind(this, "explain", handler);
        return MethodHandles.catchException(
                call, AbstractMethodError.class, explain.asType(handler.changeReturnType(type.returnType())));
    }

    private Object explain(AbstractMethodError thrown, Object receiver) throws Throwable {
        Class<?> actual = receiver.getClass();
        try {
            Resolved selected = Resolved.of(actual, REF_invokeVirtual, actual, method.name(), method.descriptor());
            // Otherwise the error came from within the method, which must not run again.
            if (Modifier.isAbstract(selected.modifiers())) {
                Deputies.call(host, method, type, receiver);
            }
        } catch (AbstractMethodError explained) {
            throw Traces.withoutLinking(explained);
        } catch (LinkageError beyondADeputysRights) {
            // The first error is still the right one.
        }
        throw thrown;
    }
}
