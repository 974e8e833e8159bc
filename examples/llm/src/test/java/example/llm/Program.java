package example.llm;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.TimeUnit;

/**
 * A run of the built jar in strict mode, as a user starts it.
 *
 * @param driver the simulator's report, which is empty if it was not loaded
 */
record Program(int status, String out, String err, Properties driver) {
    static Program run(Path scratch, String device, String... arguments) throws IOException, InterruptedException {
        Path folder = Files.createTempDirectory(scratch, "run");
        Path out = folder.resolve("out"), err = folder.resolve("err"), report = folder.resolve("report");
        List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java",
                "-Dstdout.encoding=UTF-8", "-Dsunda.strict=true", "-Dsunda.device=" + device,
                "-Dsunda.cuda.library=" + System.getProperty("sunda.cuda.library"), "-jar", "target/llm.jar"));
        command.addAll(List.of(arguments));
        ProcessBuilder builder = new ProcessBuilder(command).redirectOutput(out.toFile()).redirectError(err.toFile());
        builder.environment().put("SUNDA_SIM_REPORT", report.toString());
        Process process = builder.start();
        try {
            assertTrue(process.waitFor(5, TimeUnit.MINUTES), "the program ends");
        } finally {
            process.destroyForcibly();
        }
        Properties driver = new Properties();
        if (Files.exists(report)) driver.load(new StringReader(Files.readString(report)));
        return new Program(process.exitValue(), Files.readString(out), Files.readString(err), driver);
    }

    long count(String name) {
        return Long.parseLong(driver.getProperty(name));
    }
}
