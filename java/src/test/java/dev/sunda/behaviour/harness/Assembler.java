package dev.sunda.behaviour.harness;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** Writes a method's bytecode in chained calls, with named labels. */
public final class Assembler {
    private final MethodVisitor method;
    private final Map<String, Label> labels = new HashMap<>();

    private Assembler(MethodVisitor method) {
        this.method = method;
    }

    /** Returns the class file with new code in the method called {@code target}. */
    public static byte[] replace(byte[] file, String target, Consumer<Assembler> code) {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_FRAMES);
        new ClassReader(file).accept(new ClassVisitor(Opcodes.ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String signature, String[] thrown) {
                MethodVisitor method = super.visitMethod(access, name, type, signature, thrown);
                if (!name.equals(target)) return method;
                method.visitCode();
                code.accept(new Assembler(method));
                method.visitMaxs(0, 0);
                method.visitEnd();
                return null;
            }
        }, 0);
        return writer.toByteArray();
    }

    public Assembler op(int... opcodes) {
        for (int opcode : opcodes) method.visitInsn(opcode);
        return this;
    }

    public Assembler push(int value) {
        method.visitLdcInsn(value);
        return this;
    }

    public Assembler local(int opcode, int slot) {
        method.visitVarInsn(opcode, slot);
        return this;
    }

    public Assembler load(int slot) {
        return local(Opcodes.ILOAD, slot);
    }

    public Assembler store(int slot) {
        return local(Opcodes.ISTORE, slot);
    }

    public Assembler increment(int slot, int amount) {
        method.visitIincInsn(slot, amount);
        return this;
    }

    public Assembler staticField(Class<?> owner, String name, String type) {
        method.visitFieldInsn(Opcodes.GETSTATIC, Type.getInternalName(owner), name, type);
        return this;
    }

    /** Pops an int into the hash that a local holds. */
    public Assembler foldInto(int slot) {
        return load(slot).push(31).op(Opcodes.IMUL, Opcodes.IADD).store(slot);
    }

    public Assembler label(String name) {
        method.visitLabel(named(name));
        return this;
    }

    public Assembler jump(int opcode, String target) {
        method.visitJumpInsn(opcode, named(target));
        return this;
    }

    /** Pops an int and jumps to the target that its remainder picks, or to the first if that is negative. */
    public Assembler switchModulo(String... targets) {
        Label[] cases = Arrays.stream(targets).map(this::named).toArray(Label[]::new);
        push(cases.length).op(Opcodes.IREM);
        method.visitTableSwitchInsn(0, cases.length - 1, cases[0], cases);
        return this;
    }

    private Label named(String name) {
        return labels.computeIfAbsent(name, unused -> new Label());
    }
}
