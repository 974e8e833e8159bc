package dev.sunda.internal.auto;

import dev.sunda.internal.launch.Wrapper;
import dev.sunda.internal.loader.Marks;
import java.lang.reflect.Field;
import java.util.HashSet;
import java.util.Set;

/**
 * Which of the agent's lambdas gained when the program last ran, or were compiled too late to lose. They need not earn
 * their compilation again.
 */
public final class Gains {
    private static final ClassValue<Gains> OF_SUBJECTS = new ClassValue<>() {
        @Override
        protected Gains computeValue(Class<?> type) {
            return new Gains();
        }
    };

    /** By signature, which several lambdas may share. */
    private static final Set<String> TAKEN = new HashSet<>();

    /** A lambda whose verdict keeps changing is worth no more files than this. */
    private static final int MOST_CHANGES = 8;

    private volatile Boolean isProven;
    private volatile boolean isMarked;
    private int changes;

    /** @param subject a function of the user's */
    public static boolean isProven(Object subject) {
        Gains gains = OF_SUBJECTS.get(subject.getClass());
        if (gains.isProven == null) {
            String signature = signatureOf(subject);
            synchronized (TAKEN) {
                gains.isProven = TAKEN.contains(signature) || Marks.take(signature) && TAKEN.add(signature);
            }
        }
        return gains.isProven;
    }

    /** Tells the next run whether to compile it early. */
    static void note(Object subject, boolean isPromising) {
        Gains gains = OF_SUBJECTS.get(subject.getClass());
        if (gains.isMarked != isPromising && gains.changes++ < MOST_CHANGES) {
            gains.isMarked = isPromising;
            if (isPromising) {
                Marks.leave(signatureOf(subject));
            } else {
                Marks.take(signatureOf(subject));
            }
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
