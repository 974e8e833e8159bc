package dev.sunda.ptx;

import static dev.sunda.cuda.Simulated.assertContains;
import static org.junit.jupiter.api.Assertions.assertThrowsExactly;

import org.junit.jupiter.api.function.Executable;

public final class Expect {
    public static <T extends Throwable> T assertFails(Class<T> type, String part, Executable action) {
        T thrown = assertThrowsExactly(type, action);
        assertContains(part, thrown.getMessage());
        return thrown;
    }

    private Expect() {}
}
