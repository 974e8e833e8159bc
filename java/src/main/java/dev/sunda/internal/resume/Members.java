package dev.sunda.internal.resume;

import static java.lang.invoke.MethodHandleInfo.REF_getStatic;
import static java.lang.invoke.MethodHandleInfo.REF_invokeStatic;
import static java.lang.invoke.MethodHandleInfo.REF_invokeVirtual;
import static java.lang.invoke.MethodHandleInfo.REF_newInvokeSpecial;
import static java.lang.invoke.MethodHandleInfo.REF_putStatic;
import static java.lang.invoke.MethodType.methodType;

import dev.sunda.internal.Trusted;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Handles that use fields, methods and constructors as a host's own bytecode does. */
final class Members {
    /** From this release on, the JDK calls a caller-sensitive method with access to the host's private members. */
    private static final int FIRST_WITH_NESTMATE_CALLERS = 18;

    /** A static member's class is initialised by this, so call it only when the member is about to be used. */
    static MethodHandle next(Constants names, Continuations.Origin origin) throws Throwable {
        int kind = names.nextInt();
        Class<?> owner = names.nextClass();
        String name = names.nextWord(), descriptor = names.nextWord();
        if (name.equals("<init>")) {
            return initializer(names.find(Trusted.LOOKUP, REF_newInvokeSpecial, owner, name, descriptor));
        }
        if (owner == MethodHandles.class && name.equals("lookup")) {
            return MethodHandles.constant(Object.class, names.lookup);
        }
        boolean isStatic = kind == REF_getStatic || kind == REF_putStatic || kind == REF_invokeStatic;
        // The host's own lookup refuses to write a final field, even for a constructor, and to clone an array.
        boolean needsTrust = kind <= REF_putStatic || (kind == REF_invokeVirtual && name.equals("clone"));
        MethodHandle member = names.find(needsTrust ? Trusted.LOOKUP : names.lookup, kind, owner, name, descriptor);
        if (isStatic) {
            MethodHandle direct = names.find(Trusted.LOOKUP, kind, owner, name, descriptor);
            initialized(Trusted.LOOKUP.revealDirect(direct).getDeclaringClass());
        }
        if (checksItsCallersAccess(owner, name) && Runtime.version().feature() < FIRST_WITH_NESTMATE_CALLERS) {
            member = throughDeputy(names.find(Trusted.LOOKUP, kind, owner, name, descriptor), names.lookup, origin);
        }
        if (isStatic) {
            return member;
        }
        MethodHandle check = MethodHandles.lookup()
                .findStatic(Members.class, "nonNull", methodType(Object.class, String.class, Object.class))
                .bindTo(String.join("", "Cannot use \"", owner.getName(), ".", name, "\" of a reference that is null"));
        MethodType withObject = member.type().changeParameterType(0, Object.class);
        return MethodHandles.filterArguments(member.asFixedArity().asType(withObject), 0, check);
    }

    /** What {@code new} does: it initialises the class, at once, and runs no constructor. */
    static MethodHandle allocator(Class<?> type) throws Throwable {
        Class<?> unsafe = Class.forName("jdk.internal.misc.Unsafe");
        Object instance = Trusted.LOOKUP.findStatic(unsafe, "getUnsafe", methodType(unsafe)).invoke();
        return Trusted.LOOKUP.bind(instance, "allocateInstance", methodType(Object.class, Class.class))
                .bindTo(initialized(type));
    }

    static Object nonNull(String complaint, Object reference) {
        if (reference == null) {
            throw Traces.withoutLinking(new NullPointerException(complaint));
        }
        return reference;
    }

    private static Class<?> initialized(Class<?> type) throws IllegalAccessException {
        return Trusted.LOOKUP.in(type).ensureInitialized(type);
    }

    /** The half of a constructor's handle that runs it on an object which exists already. No API offers that. */
    private static MethodHandle initializer(MethodHandle constructor) throws Throwable {
        Class<?> memberName = Class.forName("java.lang.invoke.MemberName");
        MethodHandle direct = constructor.asFixedArity();
        Object method = Trusted.LOOKUP.findGetter(direct.getClass(), "initMethod", memberName).invoke(direct);
        MethodType type = direct.type().erase().changeReturnType(void.class).insertParameterTypes(0, Object.class);
        for (int index = 0; index < type.parameterCount(); index++) {
            Class<?> each = type.parameterType(index);
            boolean isNarrow = each == boolean.class || each == byte.class || each == char.class || each == short.class;
            type = type.changeParameterType(index, isNarrow ? int.class : each);
        }
        MethodHandle call =
                Trusted.LOOKUP.findStatic(MethodHandle.class, "linkToSpecial", type.appendParameterTypes(memberName));
        return MethodHandles.insertArguments(call, type.parameterCount(), method);
    }

    private static boolean checksItsCallersAccess(Class<?> owner, String name) {
        return owner.getPackageName().equals("java.lang.reflect")
                || (owner == Class.class && name.equals("newInstance"))
                || (owner.getPackageName().equals("java.util.concurrent.atomic") && name.equals("newUpdater"));
    }

    /** The method's caller is then a nestmate of the host. */
    private static MethodHandle throughDeputy(
            MethodHandle method, MethodHandles.Lookup host, Continuations.Origin origin)
            throws ReflectiveOperationException {
        MethodHandles.Lookup deputy =
                host.defineHiddenClass(origin.deputy(), true, MethodHandles.Lookup.ClassOption.NESTMATE);
        MethodType type = method.type(), call = methodType(Object.class, MethodHandle.class, Object[].class);
        return deputy.findStatic(deputy.lookupClass(), "call", call)
                .bindTo(method.asFixedArity().asType(type.generic()).asSpreader(Object[].class, type.parameterCount()))
                .asCollector(Object[].class, type.parameterCount())
                .asType(type);
    }

    private Members() {}
}
