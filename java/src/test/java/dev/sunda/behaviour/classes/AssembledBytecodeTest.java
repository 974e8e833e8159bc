package dev.sunda.behaviour.classes;

import dev.sunda.behaviour.harness.Assembler;
import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.Oracle;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.objectweb.asm.Opcodes;

/** Bytecode that javac does not write. Each test supplies the code of {@link AssembledHost#compute}. */
@Tag("behaviour")
@Tag("every-device")
class AssembledBytecodeTest implements Opcodes {
    private static final int I = 0, N = 1, HASH = 2, FUEL = 3;

    @TestFactory
    Stream<DynamicTest> stackOperations() {
        return Stream.of(
                shuffle("swap", SWAP, "II", "II"),
                shuffle("pop", POP, "II", "I"),
                shuffle("pop2 of two", POP2, "III", "I"),
                shuffle("pop2 of a long", POP2, "IJ", "I"),
                shuffle("dup_x1", DUP_X1, "II", "III"),
                shuffle("dup_x2 under two", DUP_X2, "III", "IIII"),
                shuffle("dup_x2 under a long", DUP_X2, "JI", "IJI"),
                shuffle("dup2 of two", DUP2, "II", "IIII"),
                shuffle("dup2 of a long", DUP2, "IJ", "IJJ"),
                shuffle("dup2_x1 of two", DUP2_X1, "III", "IIIII"),
                shuffle("dup2_x1 of a long", DUP2_X1, "IJ", "JIJ"),
                shuffle("dup2_x2 of two under two", DUP2_X2, "IIII", "IIIIII"),
                shuffle("dup2_x2 of a long under two", DUP2_X2, "IIJ", "JIIJ"),
                shuffle("dup2_x2 of two under a long", DUP2_X2, "JII", "IIJII"),
                shuffle("dup2_x2 of a long under a long", DUP2_X2, "JJ", "JJJ"))
                .flatMap(tests -> tests);
    }

    /** Pushes distinct values of the types {@code before}, and hashes the values of the types {@code after}. */
    private static Stream<DynamicTest> shuffle(String name, int opcode, String before, String after) {
        return test(name, code -> {
            for (int k = 0; k < before.length(); k++) {
                code.load(I).push(2 * k + 3).op(IMUL).push(k).op(IADD);
                if (before.charAt(k) == 'J') code.op(I2L);
            }
            code.op(opcode);
            for (int k = after.length() - 1; k >= 0; k--) {
                if (after.charAt(k) == 'J') code.op(L2I);
                code.foldInto(HASH);
            }
        });
    }

    @TestFactory
    Stream<DynamicTest> irreducibleLoops() {
        return Stream.of(
                test("entered by item", code -> twoEntries(code, I)),
                test("entered by launch", code -> twoEntries(code, N)),
                test("inside a loop", code -> {
                    code.push(3).store(4).label("outer");
                    twoEntries(code, HASH);
                    code.increment(4, -1).load(4).jump(IFGT, "outer");
                }),
                test("three blocks that all reach each other", code -> {
                    code.load(I).push(11).op(IREM).store(FUEL).load(I).switchModulo("a", "b", "c");
                    step(code, "a", 1).load(HASH).switchModulo("b", "c");
                    step(code, "b", 2).load(N).switchModulo("a", "c");
                    step(code, "c", 3).load(FUEL).switchModulo("a", "b", "c").label("done");
                }),
                test("with a value on the stack", code -> {
                    code.load(I).push(5).op(IREM).store(FUEL).load(N).load(I).switchModulo("a", "b");
                    step(code, "a", 1).push(3).op(IMUL);
                    step(code, "b", 2).load(FUEL).op(IADD).jump(GOTO, "a").label("done").foldInto(HASH);
                }))
                .flatMap(tests -> tests);
    }

    private static void twoEntries(Assembler code, int selector) {
        code.load(I).push(7).op(IREM).store(FUEL).load(selector).switchModulo("a", "b");
        step(code, "a", 1);
        step(code, "b", 2).jump(GOTO, "a").label("done");
    }

    private static Assembler step(Assembler code, String label, int mark) {
        return code.label(label).push(mark).foldInto(HASH).increment(FUEL, -1).load(FUEL).jump(IFLE, "done");
    }

    @TestFactory
    Stream<DynamicTest> otherShapes() {
        return Stream.of(
                test("operands swapped round a loop", code -> code
                        .load(I).push(5).op(IREM).store(FUEL).load(I).load(N)
                        .label("top").op(SWAP).increment(FUEL, -1).load(FUEL).jump(IFGE, "top")
                        .foldInto(HASH).foldInto(HASH)),
                test("blocks in reverse order", code -> code
                        .jump(GOTO, "first")
                        .label("third").op(ISUB).foldInto(HASH).jump(GOTO, "end")
                        .label("second").load(N).jump(GOTO, "third")
                        .label("first").load(I).op(DUP).switchModulo("second", "second", "other")
                        .label("other").push(9).jump(GOTO, "third").label("end")),
                test("a branch whose two edges meet", code -> code
                        .load(I).load(I).jump(IFEQ, "next").label("next").op(NOP).foldInto(HASH)),
                test("a return that abandons operands", code -> code
                        .load(N).op(I2L).load(I).op(DUP).switchModulo("leave", "stay")
                        .label("leave").op(IRETURN).label("stay").foldInto(HASH).op(POP2)),
                test("comparison results used as numbers", code -> {
                    code.load(I).op(I2L).push(5).op(I2L, LCMP).foldInto(HASH);
                    for (int comparison : new int[] {FCMPL, FCMPG}) {
                        code.load(I).op(I2F).load(I).op(I2F, FDIV).load(I).push(3).op(IREM, I2F, comparison);
                        code.foldInto(HASH);
                    }
                }),
                test("wide locals", code -> code
                        .load(I).store(300).increment(300, -30_000).load(I).op(I2L).local(LSTORE, 301)
                        .load(N).op(I2F).local(FSTORE, 303).load(I).op(I2D).local(DSTORE, 304)
                        .op(ACONST_NULL).local(ASTORE, 306).local(ALOAD, 306).jump(IFNULL, "null")
                        .push(0).op(IRETURN).label("null").load(300).foldInto(HASH)
                        .local(LLOAD, 301).op(L2I).foldInto(HASH).local(FLOAD, 303).op(F2I).foldInto(HASH)
                        .local(DLOAD, 304).op(D2I).foldInto(HASH)),
                test("a long stored over half of another", code -> code
                        .load(I).op(I2L).local(LSTORE, 4).load(N).op(I2L).local(LSTORE, 5).load(I).store(4)
                        .local(LLOAD, 5).op(L2I).load(4).op(ISUB).foldInto(HASH)),
                test("a jump of more than 32 KB", code -> {
                    code.load(I).switchModulo("near", "far").label("near").push(1).foldInto(HASH).jump(GOTO, "end");
                    code.label("far");
                    for (int k = 0; k < 5600; k++) code.increment(HASH, 1000 + k);
                    code.label("end");
                }),
                test("a boolean array keeps the low bit", code -> code
                        .staticField(AssembledHost.class, "flags", "[Z").load(I).op(DUP2).load(I).op(BASTORE, BALOAD)
                        .foldInto(HASH)))
                .flatMap(tests -> tests);
    }

    private static Stream<DynamicTest> test(String name, Consumer<Assembler> body) {
        Class<?> host = MemoryLoader.freshCopy(AssembledHost.class, file -> Assembler.replace(file, "compute", code -> {
            body.accept(code.push(1).store(HASH));
            code.load(HASH).op(IRETURN);
        }));
        return CaseSuite.onEveryDevice(name, device ->
                Oracle.checkAtEveryCount(device, n -> CaseSuite.call(Case.class, host, "make", n)));
    }
}
