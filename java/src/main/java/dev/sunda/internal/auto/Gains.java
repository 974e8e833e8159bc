package dev.sunda.internal.auto;

import dev.sunda.internal.launch.Wrapper;
import dev.sunda.internal.loader.Marks;
import java.lang.reflect.Field;

/** Which of the agent's lambdas gained when the program last ran. Those need not earn their compilation again. */
public final class Gains {
    private static final ClassValue<Gains> OF_SUBJECTS = new ClassValue<>() {
        @Override
        protected Gains computeValue(Class<?> type) {
            return new Gains();
        }
    };

    private volatile Boolean isProven;
    private volatile boolean isNoted;

    /** @param subject a function of the user's */
    public static boolean isProven(Object subject) {
        Gains gains = OF_SUBJECTS.get(subject.getClass());
        if (gains.isProven == null) {
            synchronized (gains) {
                if (gains.isProven == null) {
                    gains.isProven = Marks.take(signatureOf(subject));
                }
            }
        }
        return gains.isProven;
    }

    static void note(Object subject) {
        Gains gains = OF_SUBJECTS.get(subject.getClass());
        if (!gains.isNoted) {
            gains.isNoted = true;
            Marks.leave(signatureOf(subject));
        }
    }

    /** A lambda's class has another name in each run, but the same host, interface and captured types. */
    private static String signatureOf(Object subject) {
        StringBuilder signature = new StringBuilder(Wrapper.nameOf(subject));
        try {
            for (Class<?> type : subject.getClass().getInterfaces()) {
                signature.append(' ').append(type.getName());
            }
            for (Field field : subject.getClass().getDeclaredFields()) {
                signature.append(' ').append(field.getType().getName());
            }
        } catch (LinkageError absentType) {
            // The rest is as stable.
        }
        return signature.toString();
    }

    private Gains() {}
}
