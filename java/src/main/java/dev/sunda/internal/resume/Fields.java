package dev.sunda.internal.resume;

import static java.lang.invoke.MethodHandleInfo.REF_getField;
import static java.lang.invoke.MethodHandleInfo.REF_getStatic;
import static java.lang.invoke.MethodHandleInfo.REF_putField;
import static java.lang.invoke.MethodHandleInfo.REF_putStatic;
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Modifier;
import java.util.Locale;

/** Handles that use fields as a host's own bytecode does. Reflection may not set a final one, so they use offsets. */
final class Fields {
    /** For the native library: where an instance field is in its object. */
    static long offsetOf(Class<?> owner, String name, String descriptor) throws Throwable {
        return Resolved.of(owner, REF_getField, owner, name, descriptor).offset();
    }

    /** A static field's class is initialised by this, so call it only when the field is about to be used. */
    static MethodHandle next(Constants names, MethodType type) throws Throwable {
        Reference reference = Reference.next(names);
        boolean maySetFinals = Boolean.parseBoolean(names.nextWord());
        String method = names.nextWord();
        boolean isStore = reference.kind() == REF_putField || reference.kind() == REF_putStatic;
        Resolved field = resolve(names.host, reference);
        if (isStore && Modifier.isFinal(field.modifiers())) {
            if (field.declarer() != names.host) {
                Deputies.link(names.host, reference, type);
            }
            if (!maySetFinals) {
                throw new IllegalAccessError(("Update to %s final field %s.%s attempted from a different method (%s)"
                        + " than the initializer method %s ").formatted(field.isStatic() ? "static" : "non-static",
                                reference.owner().getName(), reference.name(), method,
                                field.isStatic() ? "<clinit>" : "<init>"));
            }
        }
        MethodHandle access = MethodHandles.insertArguments(accessor(reference, field, isStore), 1, field.offset());
        return field.isStatic() ? access.bindTo(Members.initialized(field.declarer())) : reference.onReceiver(access);
    }

    /** Throws what a load of the field would. */
    private static Resolved resolve(Class<?> host, Reference reference) throws Throwable {
        boolean isStatic = reference.kind() == REF_getStatic || reference.kind() == REF_putStatic;
        Class<?> owner = reference.owner();
        Reference load = new Reference(
                isStatic ? REF_getStatic : REF_getField, owner, reference.name(), reference.descriptor());
        MethodType loadType = isStatic ? methodType(void.class) : methodType(void.class, Object.class);
        Resolved field;
        try {
            field = load.resolveFor(host);
        } catch (LinkageError failure) {
            Deputies.link(host, load, loadType);
            throw failure;
        }
        // A deputy has the host's rights, but for those of a subclass.
        boolean isInherited = Modifier.isProtected(field.modifiers())
                && field.declarer().isAssignableFrom(host)
                && (isStatic || owner.isAssignableFrom(host) || host.isAssignableFrom(owner));
        boolean isOpen = Modifier.isPublic(field.modifiers()) || field.declarer() == host || isInherited;
        if (!isOpen || field.isStatic() != isStatic) {
            Deputies.link(host, load, loadType);
        }
        return field;
    }

    private static MethodHandle accessor(Reference reference, Resolved field, boolean isStore) throws Throwable {
        String descriptor = reference.descriptor();
        Class<?> type = descriptor.length() > 1
                ? Object.class
                : MethodType.fromMethodDescriptorString("()".concat(descriptor), null).returnType();
        String typeName = type.isPrimitive() ? type.getName() : "reference";
        String name = String.join("", isStore ? "put" : "get", typeName.substring(0, 1).toUpperCase(Locale.ROOT),
                typeName.substring(1), Modifier.isVolatile(field.modifiers()) ? "Volatile" : "");
        MethodType load = methodType(type, Object.class, long.class);
        return Members.unsafe(name, isStore ? load.appendParameterTypes(type).changeReturnType(void.class) : load);
    }

    private Fields() {}
}
