package dev.sunda.endurance;

import java.util.concurrent.ThreadFactory;

/** The tests are built for JDK 17, which has no virtual threads. */
public final class Virtual {
    public static ThreadFactory threads() throws ReflectiveOperationException {
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        return (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
    }

    private Virtual() {}
}
