package dev.sunda.internal;

import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Runs any test with tuned variants, and asserts of each class that they ran. JUnit finds it as a service under
 * {@code -Djunit.jupiter.extensions.autodetection.enabled=true}, as in {@code make fuzz-tuned}.
 */
public final class Tuning implements BeforeAllCallback, BeforeEachCallback, AfterEachCallback, AfterAllCallback {
    /** Each count of items above it costs a case one more compilation. */
    private static final int TUNED_ABOVE = 64;

    private TunedShare share;

    public Tuning() {}

    @Override
    public void beforeAll(ExtensionContext context) {
        share = new TunedShare(TUNED_ABOVE);
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        new CpuSetUp(CpuSetUp.OWN_REGISTERS, TUNED_ABOVE).apply();
        share.begin();
    }

    @Override
    public void afterEach(ExtensionContext context) {
        share.end();
        CpuSetUp.USUAL.apply();
    }

    @Override
    public void afterAll(ExtensionContext context) {
        if (share.hasAnyDue()) share.assertMost();
    }
}
