package dev.sunda.behaviour.classes;

import static java.lang.StackWalker.Option.RETAIN_CLASS_REFERENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.ChildJvm;
import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.harness.Oracle;
import java.lang.StackWalker.StackFrame;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntSupplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Code that looks at its callers must find the original methods, though an item was resumed in them. */
@Tag("behaviour")
@Tag("every-device")
class WalkedFramesTest extends CaseSuite {
    private static final StackWalker WALKER = StackWalker.getInstance(RETAIN_CLASS_REFERENCE);
    private static final int ITEMS = 100, LEAVER = 41;

    /** It is handed back at its start, so what it calls is unknown to the compiler. */
    private static synchronized int onJvm(IntSupplier work) {
        return work.getAsInt();
    }

    private static synchronized void leave() {}

    private static synchronized Class<?> caller() {
        return WALKER.getCallerClass();
    }

    static Case theCallersClass() {
        int[] out = new int[ITEMS];
        return Case.of(ITEMS, i -> {
            out[i]++;
            if (i == LEAVER) out[i] += caller() == WalkedFramesTest.class ? 1 : 2;
        }, out).leaving(1);
    }

    private static final class Built {
        final int seen;

        Built(int[] out, int item, IntSupplier look) {
            out[item]++;
            seen = item == LEAVER ? onJvm(look) : 0;
        }
    }

    /** The frames of a constructor, of the JDK and of lambdas are all resumed. */
    private static Case looking(IntSupplier look) {
        int[] out = new int[ITEMS];
        return Case.of(ITEMS, i -> {
            int[] one = new int[1];
            Arrays.setAll(one, k -> new Built(out, i, look).seen);
            out[i] += one[0];
        }, out).leaving(1);
    }

    /** Those from {@code onJvm} down to the item's lambda. */
    private static List<StackFrame> ofTheItem(List<StackFrame> frames) {
        int first = frames.stream().map(StackFrame::getMethodName).toList().indexOf("onJvm");
        return frames.subList(first, first + 5);
    }

    private static int hashOfAll(List<StackFrame> frames) {
        return ofTheItem(frames).stream()
                .map(it -> List.of(it.getDeclaringClass(), it.getMethodType(), it.getDescriptor(), names(it)))
                .toList().hashCode();
    }

    private static List<Object> names(StackFrame frame) {
        StackTraceElement element = frame.toStackTraceElement();
        return Arrays.asList(frame.getClassName(), frame.getMethodName(), frame.getByteCodeIndex(), frame.getFileName(),
                frame.getLineNumber(), frame.isNativeMethod(), element.getClassName(), element.getMethodName(),
                element.getModuleName());
    }

    static Case allThatAWalkTells() {
        return looking(() -> hashOfAll(WALKER.walk(frames -> frames.toList())));
    }

    static Case allThatForEachTells() {
        return looking(() -> {
            List<StackFrame> frames = new ArrayList<>();
            WALKER.forEach(frames::add);
            return hashOfAll(frames);
        });
    }

    static Case aWalkerThatMayNotTellClasses() {
        return looking(() -> {
            List<StackFrame> frames = ofTheItem(StackWalker.getInstance().walk(all -> all.toList()));
            for (StackFrame frame : frames) assertThrows(UnsupportedOperationException.class, frame::getDeclaringClass);
            assertThrows(NullPointerException.class, () -> WALKER.forEach(null));
            assertThrows(NullPointerException.class, () -> WALKER.walk(null));
            return frames.stream().map(WalkedFramesTest::names).toList().hashCode();
        });
    }

    @SuppressWarnings("removal")
    static class Context extends SecurityManager {
        Class<?> at(int depth) {
            return getClassContext()[depth];
        }

        static Class<?> user() {
            return new Context().at(2);
        }
    }

    static final class Heir extends Context {}

    @OnEveryDevice
    void aLambdaThatAsksASecurityManagerStaysOnTheJvm(Device device) {
        Oracle.checkFallsBack(device, () -> {
            int[] out = new int[ITEMS];
            return Case.of(ITEMS, i -> {
                out[i]++;
                if (i == LEAVER) {
                    leave();
                    out[i] += Heir.user() == WalkedFramesTest.class ? 1 : 2;
                }
            }, out);
        });
    }

    @ParameterizedTest
    @ValueSource(classes = {PlugInHost.Asker.class, PlugInHost.Knower.class})
    void theJdkIsChangedOnlyOnceAClassCouldWalk(Class<?> plugIn, @TempDir Path scratch) throws Exception {
        assumeTrue(Device.underTest().contains(new Device("cpu")), "one device is enough");
        Path log = scratch.resolve("redefinitions");
        ChildJvm child = ChildJvm.run(scratch, PlugInHost.class, "-Dsunda.device=cpu",
                "-DplugIn=" + plugIn.getName(), "-Xlog:redefine+class+load:file=" + log);
        assertEquals(List.of("2", "1"), List.of(child.fact("result"), child.fact("handedBack")));
        assertEquals(plugIn == PlugInHost.Asker.class, Files.readString(log).contains("java.lang.StackWalker"));
    }
}
