package dev.sunda.internal.resume;

import java.lang.StackWalker.StackFrame;
import java.lang.invoke.MethodType;

/**
 * The method of which a continuation is the rest.
 *
 * @param offsets pairs that rise: where an instruction's code starts in the continuation, and its offset here
 */
record Original(Class<?> host, String name, String descriptor, int[] offsets) {
    /** The frame that this method would have in the place of one of the continuation's. */
    StackFrame frameFor(StackFrame resumed) {
        return new Frame(this, resumed);
    }

    /** Its walker's options decide which of its methods throw, so each of those asks the resumed frame first. */
    private record Frame(Original method, StackFrame resumed) implements StackFrame {
        @Override
        public String getClassName() {
            return method.host.getName();
        }

        @Override
        public String getMethodName() {
            resumed.getMethodName();
            return method.name;
        }

        @Override
        public Class<?> getDeclaringClass() {
            resumed.getDeclaringClass();
            return method.host;
        }

        @Override
        public MethodType getMethodType() {
            return MethodType.fromMethodDescriptorString(getDescriptor(), method.host.getClassLoader());
        }

        @Override
        public String getDescriptor() {
            resumed.getDescriptor();
            return method.descriptor;
        }

        @Override
        public int getByteCodeIndex() {
            int at = 0, position = resumed.getByteCodeIndex();
            while (at + 2 < method.offsets.length && method.offsets[at + 2] <= position) {
                at += 2;
            }
            return method.offsets[at + 1];
        }

        @Override
        public String getFileName() {
            return resumed.getFileName();
        }

        @Override
        public int getLineNumber() {
            return resumed.getLineNumber();
        }

        @Override
        public boolean isNativeMethod() {
            return resumed.isNativeMethod();
        }

        @Override
        public StackTraceElement toStackTraceElement() {
            return Traces.element(method.host, method.name, getFileName(), getLineNumber());
        }

        @Override
        public String toString() {
            return toStackTraceElement().toString();
        }
    }
}
