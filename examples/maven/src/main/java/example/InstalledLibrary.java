package example;

/** Takes the native library from {@code java.library.path}, so that the jar extracts nothing. */
public final class InstalledLibrary {
    // From JDK 24 on, javac warns of the call.
    @SuppressWarnings("restricted")
    public static void main(String[] args) {
        System.loadLibrary("sunda");
        Main.main(args);
    }
}
