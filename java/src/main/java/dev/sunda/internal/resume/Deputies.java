package dev.sunda.internal.resume;

import static java.lang.invoke.MethodHandleInfo.REF_invokeInterface;
import static java.lang.invoke.MethodHandleInfo.REF_invokeSpecial;
import static java.lang.invoke.MethodHandleInfo.REF_invokeStatic;
import static java.lang.invoke.MethodHandleInfo.REF_invokeVirtual;
import static java.lang.invoke.MethodType.methodType;

import dev.sunda.internal.Trusted;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Modifier;

/**
 * A deputy is a hidden class in a host's nest, whose one method runs one instruction. It stands in for the host where
 * the JVM is to judge an instruction and word the error, and where a method asks who called it.
 */
final class Deputies {
    private static final int JAVA_17 = 61, MAX_SLOTS = 256;
    private static final int UTF8 = 1, CLASS = 7, FIELD = 9, METHOD = 10, INTERFACE_METHOD = 11, NAME_AND_TYPE = 12;

    /** The positions of the constants that instructions use. */
    private static final byte OWNER = 6, MEMBER = 13;

    private static final byte ACONST_NULL = 1, ICONST_0 = 3, LCONST_0 = 9, FCONST_0 = 11, DCONST_0 = 14, LDC = 18,
            ALOAD_0 = 42, ALOAD_1 = 43, ARETURN = (byte) 176, RETURN = (byte) 177, CHECKCAST = (byte) 192;

    /** By reference kind. */
    private static final int[] OPCODES = {0, 180, 178, 181, 179, 182, 184, 183, 0, 185};

    private static final MethodType CALL = methodType(Object.class, MethodHandle.class, Object[].class);

    /** Throws what resolving a class would in the host. */
    static void link(Class<?> host, Class<?> type) {
        run(host, new Reference(0, type, "unused", "I"), FIELD, new byte[] {LDC, OWNER, RETURN}, null);
    }

    /** Throws what linking a field's instruction would. A store must be one that is sure to be refused. */
    static void link(Class<?> host, Reference field, MethodType operands) {
        run(host, field, FIELD, onZeros(field.kind(), operands, false), null);
    }

    /** Throws the error for a call that takes a class for an interface, or an interface for a class. */
    static void linkAsOtherSort(Class<?> host, Reference method, MethodType operands) {
        // The verifier would refuse a deputy's invokespecial, and invokestatic gives the same error.
        int kind = method.kind() == REF_invokeSpecial ? REF_invokeStatic : method.kind();
        int tag = method.owner().isInterface() ? METHOD : INTERFACE_METHOD;
        run(host, method, tag, onZeros(kind, operands, false), null);
    }

    /** Throws the error for a virtual call of a method for which the receiver has no code. */
    static void call(Class<?> host, Reference method, MethodType operands, Object receiver) {
        int tag = method.owner().isInterface() ? INTERFACE_METHOD : METHOD;
        run(host, method, tag, onZeros(method.kind(), operands, true), receiver);
    }

    /** The method's caller is then a nestmate of the host. */
    static MethodHandle calling(Class<?> host, MethodHandle method) throws ReflectiveOperationException {
        Reference invoke = new Reference(
                REF_invokeVirtual, MethodHandle.class, "invokeExact", "([Ljava/lang/Object;)Ljava/lang/Object;");
        byte[] code = {ALOAD_0, ALOAD_1, (byte) OPCODES[REF_invokeVirtual], 0, MEMBER, ARETURN};
        MethodHandles.Lookup deputy = define(host, invoke, METHOD, CALL, code);
        MethodType type = method.type();
        return deputy.findStatic(deputy.lookupClass(), "call", CALL)
                .bindTo(method.asFixedArity().asType(type.generic()).asSpreader(Object[].class, type.parameterCount()))
                .asCollector(Object[].class, type.parameterCount())
                .asType(type);
    }

    /** With {@code hasReceiver} the first operand is the deputy's argument. */
    private static byte[] onZeros(int kind, MethodType operands, boolean hasReceiver) {
        ByteArrayOutputStream code = new ByteArrayOutputStream();
        int slots = hasReceiver ? 1 : 0;
        code.writeBytes(hasReceiver ? new byte[] {ALOAD_0, CHECKCAST, 0, OWNER} : new byte[0]);
        for (Class<?> type : operands.dropParameterTypes(0, slots).parameterList()) {
            code.write(switch (type.descriptorString()) {
                case "I" -> ICONST_0;
                case "J" -> LCONST_0;
                case "F" -> FCONST_0;
                case "D" -> DCONST_0;
                default -> ACONST_NULL;
            });
            slots += type == long.class || type == double.class ? 2 : 1;
        }
        code.writeBytes(new byte[] {(byte) OPCODES[kind], 0, MEMBER});
        if (kind == REF_invokeInterface) {
            code.writeBytes(new byte[] {(byte) slots, 0});
        }
        code.write(RETURN);
        return code.toByteArray();
    }

    private static void run(Class<?> host, Reference reference, int tag, byte[] code, Object argument) {
        String deputyName = host.getName();
        MethodType type = methodType(void.class, Object.class);
        try {
            MethodHandles.Lookup deputy = define(host, reference, tag, type, code);
            deputyName = deputy.lookupClass().getName();
            deputy.findStatic(deputy.lookupClass(), "call", type).invokeExact(argument);
        } catch (NullPointerException linkedAndRun) {
            // Linking comes before the check of the receiver.
        } catch (IllegalAccessError refusal) {
            throw new IllegalAccessError(refusal.getMessage().replace(deputyName, host.getName()));
        } catch (Error failure) {
            throw failure;
        } catch (Throwable impossible) {
            throw new InternalError(impossible);
        }
    }

    private static MethodHandles.Lookup define(
            Class<?> host, Reference reference, int tag, MethodType type, byte[] code) throws IllegalAccessException {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(file)) {
            shorts(out, 0xCAFE, 0xBABE, 0, JAVA_17, MEMBER + 1);
            String own = host.getName().replace('/', '_').concat("$$Deputy");
            int position = 1;
            for (String name : new String[] {own, Object.class.getName(), reference.owner().getName()}) {
                texts(out, name.replace('.', '/'));
                out.write(CLASS);
                shorts(out, position);
                position += 2;
            }
            // These are constants 7 to 11.
            texts(out, "call", type.toMethodDescriptorString(), "Code", reference.name(), reference.descriptor());
            out.write(NAME_AND_TYPE);
            shorts(out, 10, 11);
            out.write(tag);
            shorts(out, OWNER, 12);
            // No interfaces and no fields, one method, and its code, which has no handlers.
            shorts(out, Modifier.FINAL, 2, 4, 0, 0, 1, Modifier.STATIC, 7, 8, 1, 9);
            shorts(out, 0, code.length + 12, MAX_SLOTS, type.parameterCount(), 0, code.length);
            out.write(code);
            shorts(out, 0, 0, 0);
        } catch (IOException impossible) {
            throw new InternalError(impossible);
        }
        return Trusted.LOOKUP.in(host)
                .defineHiddenClass(file.toByteArray(), true, MethodHandles.Lookup.ClassOption.NESTMATE);
    }

    private static void shorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) {
            out.writeShort(value);
        }
    }

    private static void texts(DataOutputStream out, String... texts) throws IOException {
        for (String text : texts) {
            out.write(UTF8);
            out.writeUTF(text);
        }
    }

    private Deputies() {}
}
