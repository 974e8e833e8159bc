package dev.sunda.internal.agent;

import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.lang.invoke.MethodHandles;
import java.security.ProtectionDomain;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.BaseStream;

/**
 * Installs the bridge and redirects the calls. Every program waits for this, so it loads no more of Sunda, and avoids
 * lambdas and string concatenation, whose first use is slow.
 */
public final class Agent implements ClassFileTransformer {
    private static final String JDK_PACKAGE = "java/util/stream/", STAND_INS = "dev/sunda/internal/agent/jdk/";
    private static final String PIPELINE = JDK_PACKAGE + "AbstractPipeline", BRIDGE = "SundaBridge";
    private static final String EVALUATE_PARALLEL =
            "(Ljava/util/stream/PipelineHelper;Ljava/util/Spliterator;)Ljava/lang/Object;";
    private static final String EVALUATE_TO_NODE = "(Ljava/util/stream/PipelineHelper;Ljava/util/Spliterator;Z"
            + "Ljava/util/function/IntFunction;)Ljava/util/stream/Node;";

    /** The agent may be named twice, say once more in {@code JAVA_TOOL_OPTIONS}. */
    private static boolean hasStarted;

    private volatile boolean hasSeenPipeline;
    private volatile IOException failure;

    /** It takes no options. */
    public static void premain(String options, Instrumentation instrumentation) {
        if (hasStarted) {
            return;
        }
        hasStarted = true;
        try {
            defineBridge(instrumentation);
            new Agent().redirect(instrumentation);
        } catch (Exception | LinkageError cause) {
            reportUnknownJdk(cause);
        }
    }

    static void reportUnknownJdk(Throwable cause) {
        System.err.println("sunda: the agent does nothing, because this JDK's streams are not as it expects: " + cause);
    }

    /** Only a class loader of our own is let into the JDK's package, so the program can reach no more than before. */
    private static void defineBridge(Instrumentation instrumentation) throws Exception {
        Class<?> key = new PrivateLoader().define(read("dev/sunda/internal/agent/Agent$Key"));
        Map<String, Set<Module>> opens = Map.of(BaseStream.class.getPackageName(), Set.of(key.getModule()));
        instrumentation.redefineModule(BaseStream.class.getModule(), Set.of(), Map.of(), opens, Set.of(), Map.of());
        ClassFile bridge = new ClassFile(read(STAND_INS + BRIDGE));
        bridge.rename(STAND_INS, JDK_PACKAGE);
        Object lookup = ((Callable<?>) key.getConstructor().newInstance()).call();
        ((MethodHandles.Lookup) lookup).defineClass(bridge.toBytes());
    }

    private static byte[] read(String className) throws IOException {
        try (InputStream in = Agent.class.getModule().getResourceAsStream(className.concat(".class"))) {
            return in.readAllBytes();
        }
    }

    /**
     * A transformer slows the loading of every class, so it stays only where it must: if the class was loaded already,
     * any later retransformation would undo the change.
     */
    private void redirect(Instrumentation instrumentation)
            throws IOException, ClassNotFoundException, UnmodifiableClassException {
        Class<?> pipeline;
        instrumentation.addTransformer(this);
        try {
            pipeline = Class.forName(PIPELINE.replace('/', '.'), false, null);
        } finally {
            instrumentation.removeTransformer(this);
        }
        if (!hasSeenPipeline) {
            instrumentation.addTransformer(this, true);
            instrumentation.retransformClasses(pipeline);
        }
        if (failure != null) {
            instrumentation.removeTransformer(this);
            throw failure;
        }
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (!PIPELINE.equals(name)) {
            return null;
        }
        hasSeenPipeline = true;
        try {
            ClassFile file = new ClassFile(bytes);
            file.redirect(JDK_PACKAGE + "TerminalOp", "evaluateParallel", EVALUATE_PARALLEL, 3, JDK_PACKAGE + BRIDGE);
            file.redirect(PIPELINE, "evaluateToNode", EVALUATE_TO_NODE, 0, JDK_PACKAGE + BRIDGE);
            return file.toBytes();
        } catch (IOException cause) {
            failure = cause;
            return null;
        }
    }

    private Agent() {}

    private static final class PrivateLoader extends ClassLoader {
        PrivateLoader() {
            super(null);
        }

        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    /** Only its copy in a {@link PrivateLoader} works. */
    public static final class Key implements Callable<MethodHandles.Lookup> {
        public Key() {}

        @Override
        public MethodHandles.Lookup call() throws IllegalAccessException {
            return MethodHandles.privateLookupIn(BaseStream.class, MethodHandles.lookup());
        }
    }
}
