package dev.sunda;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import jdk.jshell.JShell;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** jshell gives a method new code by redefining its class, as debuggers and agents do. */
@Tag("slow")
class JShellTest {
    @Test
    void aRedefinedMethodIsCompiledAgain() {
        String[] options = {"-Dsunda.device=cpu", "-Dsunda.strict=true", "--enable-native-access=ALL-UNNAMED"};
        try (JShell shell = JShell.builder().remoteVMOptions(options).build()) {
            shell.addToClasspath(ChildJvm.JAR.toString());
            List.of(
                    "int[] out = new int[4];",
                    "int f(int x) { return x + 1; }",
                    "int run() { dev.sunda.Sunda.forEach(4, i -> out[i] = f(i)); return out[3]; }").forEach(shell::eval);
            assertEquals("4", shell.eval("run()").get(0).value());
            shell.eval("int f(int x) { return x + 100; }");
            assertEquals("103", shell.eval("run()").get(0).value());
            assertEquals("2", shell.eval("dev.sunda.Sunda.statistics().launches(\"cpu\")").get(0).value());
        }
    }
}
